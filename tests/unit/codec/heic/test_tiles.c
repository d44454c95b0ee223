/* What blurd refuses from a helper that a file has taken over. */
#include "codec/heic/tiles.h"
#include "tests/unit/support.h"

/* Upside down, from four tiles in the middle of a larger grid. */
static const struct shape shape = {900, 700, 3, 8};
static const struct coded_grid grid = {{900, 700, {1499, 1299}, {-1, 0}, {0, -1}}, 512, 512};
static const struct coded_tile tile = {
    {512, 512, 8, .log2_least_block = 3, .log2_tree_block = 5, .log2_least_transform = 2,
     .log2_most_transform = 5, .qp = 20, .slice_qp_offsets = {2, -2}},
    {.matrix = 6},
    .data_bytes = 1000,
};

static void the_tiles_are_those_under_the_view(void **state)
{
    (void)state;
    assert_true(coded_grid_is_sound(&grid, shape));
    assert_int_equal(coded_grid_count(&grid), 4);
    for (size_t i = 0; i < 4; i++) {
        const struct rect cell = coded_grid_cell(&grid, i);
        assert_int_equal(cell.x, i % 2 ? 1024 : 512);
        assert_int_equal(cell.y, i / 2 ? 1024 : 512);
        assert_true(coded_tile_is_sound(&tile, &grid, i, shape));
    }
}

static void no_number_is_left_unchecked(void **state)
{
    (void)state;
    const int32_t wild[] = {INT32_MIN, -2000, 1000000, INT32_MAX};
    for (size_t w = 0; w < COUNT_OF(wild); w++) {
        for (size_t i = 0; i < sizeof grid / sizeof(int32_t); i++) {
            struct coded_grid changed = grid;
            ((int32_t *)&changed)[i] = wild[w];
            assert_false(coded_grid_is_sound(&changed, shape));
        }
        for (size_t i = 0; i < sizeof tile.settings / sizeof(int32_t); i++) {
            struct coded_tile changed = tile;
            ((int32_t *)&changed.settings)[i] = wild[w];
            assert_false(coded_tile_is_sound(&changed, &grid, 0, shape));
        }
    }
}

#define ASSERT_GRID_REFUSED(change)                         \
    do {                                                    \
        struct coded_grid changed = grid;                   \
        changed.change;                                     \
        assert_false(coded_grid_is_sound(&changed, shape)); \
    } while (0)

#define ASSERT_TILE_REFUSED(change)                                   \
    do {                                                              \
        struct coded_tile changed = tile;                             \
        changed.change;                                               \
        assert_false(coded_tile_is_sound(&changed, &grid, 0, shape)); \
    } while (0)

static void numbers_must_agree_with_each_other(void **state)
{
    (void)state;
    ASSERT_GRID_REFUSED(view.corner.x = 898);
    ASSERT_GRID_REFUSED(view.down = grid.view.right);
    ASSERT_GRID_REFUSED(view.right.y = 1);
    ASSERT_GRID_REFUSED(view.height = 699);
    ASSERT_GRID_REFUSED(cell_width = changed.cell_height = 8);
    ASSERT_TILE_REFUSED(settings.width = 504); /* It would leave pixels unwritten. */
    ASSERT_TILE_REFUSED(settings.width = 516);
    ASSERT_TILE_REFUSED(settings.height = 8192);
    ASSERT_TILE_REFUSED(settings.bits = 10);
    ASSERT_TILE_REFUSED(settings.log2_least_block = 6);
    ASSERT_TILE_REFUSED(settings.log2_least_transform = 3);
    ASSERT_TILE_REFUSED(settings.log2_tree_block = 4);
    ASSERT_TILE_REFUSED(settings.transform_depth = 4);
    ASSERT_TILE_REFUSED(settings.qp_depth = 3);
    ASSERT_TILE_REFUSED(settings.qp = -1);
    ASSERT_TILE_REFUSED(settings.picture_qp_offsets[0] = 11);
    ASSERT_TILE_REFUSED(coding.matrix = -1);
    ASSERT_TILE_REFUSED(data_bytes = 0);
    ASSERT_TILE_REFUSED(data_bytes = UINT32_MAX);
}

#define IS_SOUND(text) \
    coded_data_is_sound((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})

static void no_start_code_hides_in_the_data(void **state)
{
    (void)state;
    assert_true(IS_SOUND("a\0b\0\0\3\1\0\0\4z"));
    assert_true(IS_SOUND("a\0\0\3"));
    assert_false(IS_SOUND("a\0\0\1z"));
    assert_false(IS_SOUND("a\0\0\0\3z"));
    assert_false(IS_SOUND("a\0\0\3z"));
    assert_false(IS_SOUND("a\0"));
    assert_false(IS_SOUND("a\0\0"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tiles_are_those_under_the_view),
        cmocka_unit_test(no_number_is_left_unchecked),
        cmocka_unit_test(numbers_must_agree_with_each_other),
        cmocka_unit_test(no_start_code_hides_in_the_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
