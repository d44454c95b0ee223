#include "codec/helper/program/heif/tile.h"

#include "codec/byte_order.h"

struct item tile_item(const struct tile *tile)
{
    struct item item = *tile->item;
    item.alpha = NULL; /* That is another tile. */
    if (tile->item == tile->picture)
        item_drop_transformations(&item); /* The layout's view applies them. */
    else if (!item_property(&item, "colr", "nclx"))
        item_add_property(&item, item_property(tile->picture, "colr", "nclx"));
    return item;
}

bool item_is_plain_hevc(const struct item *item)
{
    struct item bare = *item;
    item_drop_transformations(&bare);
    return item_is(item, "hvc1") && bare.property_count == item->property_count;
}

bool tile_read_coding(const struct item *item, struct colour_coding *coding)
{
    const struct property *nclx = item_property(item, "colr", "nclx");
    if (!nclx || nclx->box.body.size < 11)
        return false;
    const uint8_t *codes = nclx->box.body.data + 4;
    *coding = (struct colour_coding){
        .primaries = load_be16(codes), .matrix = load_be16(codes + 4), .full_range = codes[6] >> 7};
    return true;
}
