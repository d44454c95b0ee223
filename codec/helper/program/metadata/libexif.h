/* libexif's headers, without the MIN and MAX that they define over ours. */
#pragma once

#pragma push_macro("MIN")
#pragma push_macro("MAX")
#include <libexif/exif-data.h>
#include <libexif/exif-utils.h>
#undef MIN
#undef MAX
#pragma pop_macro("MIN")
#pragma pop_macro("MAX")
