#include "server/http/parcel.h"

#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "codec/byte_order.h"

static void free_file(struct buffer file)
{
    memory_release(file.size);
    memory_free(file.data);
}

void parcel_free(void *parcel)
{
    const struct parcel *own = parcel;
    for (int i = 0; own && i < own->file_count; i++)
        free_file(own->files[i]);
    free(parcel);
}

size_t parcel_read(const struct parcel *parcel, size_t offset, uint8_t *out, size_t room)
{
    size_t copied = 0;
    for (unsigned i = 0; i < parcel->piece_count; i++) {
        const struct MHD_IoVec piece = parcel->pieces[i];
        const size_t skipped = MIN(offset, piece.iov_len);
        const size_t size = MIN(piece.iov_len - skipped, room - copied);
        memcpy(out + copied, (const uint8_t *)piece.iov_base + skipped, size);
        offset -= skipped;
        copied += size;
    }
    return copied;
}

static void add_piece(struct parcel *parcel, const uint8_t *data, size_t size)
{
    parcel->pieces[parcel->piece_count++] = (struct MHD_IoVec){data, size};
    parcel->size += size;
}

/* The boundary is random, so that no caller can make a file that holds it. */
static bool wrap_in_form(struct parcel *parcel, const struct job_file *files, struct error *error)
{
    unsigned long long noise[2];
    if (getrandom(noise, sizeof noise, 0) != sizeof noise)
        return fail(error, ERROR_INTERNAL, "the system gave no random bytes");
    char boundary[40];
    snprintf(boundary, sizeof boundary, "blurd-%016llx%016llx", noise[0], noise[1]);
    snprintf(parcel->media_type, sizeof parcel->media_type, "multipart/form-data; boundary=%s",
             boundary);

    uint8_t *out = parcel->wrapping;
    for (const struct job_file *file = files; file < files + parcel->file_count; file++) {
        char quality[32] = "";
        if (file->quality)
            snprintf(quality, sizeof quality, "Blurd-Quality: %d\r\n", file->quality);
        const int size =
            snprintf((char *)out, PARCEL_WRAPPING_BYTES,
                     "%s--%s\r\n"
                     "Content-Disposition: form-data; name=\"%s\"; filename=\"%s.%s\"\r\n"
                     "Content-Type: %s\r\nBlurd-Width: %d\r\nBlurd-Height: %d\r\n%s\r\n",
                     file == files ? "" : "\r\n", boundary, file->name, file->name, file->extension,
                     file->media_type, file->width, file->height, quality);
        add_piece(parcel, out, (size_t)size);
        add_piece(parcel, file->bytes.data, file->bytes.size);
        out += size;
    }
    add_piece(parcel, out,
              (size_t)snprintf((char *)out, PARCEL_WRAPPING_BYTES, "\r\n--%s--\r\n", boundary));
    return true;
}

/* A ZIP has a header before each file, and a directory at its end. Both describe the file alike. */
enum {
    ZIP_HEADER_BYTES = 30,
    ZIP_ENTRY_BYTES = 46,
    ZIP_END_BYTES = 22,
    ZIP_DESCRIPTION_BYTES = 26
};

/* `out` is zeroed. Returns the header's size. */
static size_t put_zip_header(uint8_t *out, const struct job_file *file)
{
    enum { VERSION_NEEDED = 10, FIRST_OF_JANUARY_1980 = 0x21 };
    const int name_size = snprintf((char *)out + ZIP_HEADER_BYTES, PARCEL_WRAPPING_BYTES / 4,
                                   "%s.%s", file->name, file->extension);
    store_le32(out, 0x04034b50);
    store_le16(out + 4, VERSION_NEEDED);
    store_le16(out + 12, FIRST_OF_JANUARY_1980);
    store_le32(out + 14, libdeflate_crc32(0, file->bytes.data, file->bytes.size));
    store_le32(out + 18, (uint32_t)file->bytes.size);
    store_le32(out + 22, (uint32_t)file->bytes.size);
    store_le16(out + 26, (uint32_t)name_size);
    return ZIP_HEADER_BYTES + (size_t)name_size;
}

/* `out` is zeroed, and `header` lies at `offset` in the ZIP. Returns the entry's size. */
static size_t put_zip_entry(uint8_t *out, const uint8_t *header, size_t header_size, size_t offset)
{
    enum { MADE_BY = 20 };
    const size_t name_size = header_size - ZIP_HEADER_BYTES;
    store_le32(out, 0x02014b50);
    store_le16(out + 4, MADE_BY);
    memcpy(out + 6, header + 4, ZIP_DESCRIPTION_BYTES);
    store_le32(out + 42, (uint32_t)offset);
    memcpy(out + ZIP_ENTRY_BYTES, header + ZIP_HEADER_BYTES, name_size);
    return ZIP_ENTRY_BYTES + name_size;
}

static bool wrap_in_zip(struct parcel *parcel, const struct job_file *files, struct error *error)
{
    snprintf(parcel->media_type, sizeof parcel->media_type, "application/zip");
    parcel->extension = "zip";
    uint8_t *header = parcel->wrapping;
    uint8_t *const directory = header + (size_t)parcel->file_count * PARCEL_WRAPPING_BYTES / 2,
                   *end = directory;
    for (const struct job_file *file = files; file < files + parcel->file_count; file++) {
        const size_t size = put_zip_header(header, file);
        end += put_zip_entry(end, header, size, parcel->size);
        add_piece(parcel, header, size);
        add_piece(parcel, file->bytes.data, file->bytes.size);
        header += size;
    }
    store_le32(end, 0x06054b50);
    store_le16(end + 8, (uint32_t)parcel->file_count);
    store_le16(end + 10, (uint32_t)parcel->file_count);
    store_le32(end + 12, (uint32_t)(end - directory));
    store_le32(end + 16, (uint32_t)parcel->size);
    add_piece(parcel, directory, (size_t)(end - directory) + ZIP_END_BYTES);
    return parcel->size < UINT32_MAX ||
           fail(error, ERROR_IMAGE_TOO_LARGE,
                "the results are over the 4 GiB that a ZIP holds; leave it out of Accept");
}

struct parcel *parcel_make(const struct job_result *result, bool wants_zip, struct error *error)
{
    const struct job_file *files = result->files;
    const bool wrapped = job_result_is_named(result);
    const size_t wrapping = wrapped ? (size_t)(result->file_count + 1) * PARCEL_WRAPPING_BYTES : 0;
    struct parcel *parcel = calloc(1, sizeof *parcel + wrapping);
    if (!parcel) {
        for (int i = 0; i < result->file_count; i++)
            free_file(files[i].bytes);
        fail_out_of_memory(error);
        return NULL;
    }
    for (; parcel->file_count < result->file_count; parcel->file_count++)
        parcel->files[parcel->file_count] = files[parcel->file_count].bytes;
    if (!wrapped) {
        snprintf(parcel->media_type, sizeof parcel->media_type, "%s", files->media_type);
        parcel->extension = files->extension;
        add_piece(parcel, files->bytes.data, files->bytes.size);
    } else if (!(wants_zip ? wrap_in_zip : wrap_in_form)(parcel, files, error)) {
        parcel_free(parcel);
        return NULL;
    }
    return parcel;
}
