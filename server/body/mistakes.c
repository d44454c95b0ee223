#include "server/body/mistakes.h"

#include <ctype.h>
#include <string.h>

#include "codec/codec.h"
#include "core/json.h"
#include "core/text.h"
#include "front/parts.h"

enum { SEARCHED_BYTES = 4096 };

static bool starts_with(struct bytes text, const char *prefix)
{
    return text_skip(&text, prefix);
}

static bool is_multipart(struct bytes text)
{
    const struct bytes first_line = text_cut(&text, '\n');
    return starts_with(first_line, "--") && starts_with(text, "content-");
}

static bool is_urlencoded_form(struct bytes text)
{
    while (text.size) {
        const struct bytes pair = text_cut(&text, '&');
        if (starts_with(pair, "image=") || starts_with(pair, "file="))
            return true;
        if (pair.size == 0 || !isalpha(pair.data[0]) || memchr(pair.data, '\0', pair.size))
            return false;
    }
    return false;
}

static bool is_json_object(struct bytes text)
{
    return text_skip(&text, "{") && starts_with(text_trim(text), "\"");
}

/* Any image in base64 is a long run of digits, perhaps wrapped into lines. */
static bool is_base64(struct bytes text)
{
    size_t digits = 0;
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t character = text.data[i];
        if (isalnum(character) || (character && strchr("+/-_=", character)))
            digits++;
        else if (character != '\r' && character != '\n')
            return false;
    }
    return digits >= 32 || starts_with(text, "iVBORw0KGg") || starts_with(text, "/9j/");
}

struct mistake mistake_in_image(struct bytes content)
{
    if (codec_of_file(content))
        return (struct mistake){0};
    const struct bytes start = {content.data, MIN(content.size, SEARCHED_BYTES)};
    const struct bytes text = text_trim(json_without_bom(start));
    if (is_multipart(text))
        return (struct mistake){"the image is a multipart form, which as a body needs the "
                                "Content-Type multipart/form-data with its boundary; let your "
                                "HTTP client write that header",
                                true};
    if (is_json_object(text))
        return (struct mistake){"the image is JSON, which as a body needs the Content-Type "
                                "application/json",
                                true};
    if (starts_with(text, "data:"))
        return (struct mistake){"the image is a data: URL, which belongs under the key image of a "
                                "JSON body",
                                false};
    if (starts_with(text, "http://") || starts_with(text, "https://"))
        return (struct mistake){"the image is a URL, and blurd fetches nothing; send the file "
                                "itself",
                                false};
    if (is_urlencoded_form(text))
        return (struct mistake){"the image is a URL-encoded form, which blurd does not read; send "
                                "multipart/form-data, as with curl -F image=@photo.jpg",
                                true};
    if (looks_like_file_name(content))
        return (struct mistake){
            "the image is a file's name, not its bytes; with curl, put @ before "
            "the name, as in -F image=@photo.jpg",
            false};
    if (is_base64(text))
        return (struct mistake){"the image is base64 text, which belongs under the key image of a "
                                "JSON body",
                                false};
    return (struct mistake){0};
}
