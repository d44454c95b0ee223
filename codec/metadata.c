#include "codec/metadata.h"

const char *const metadata_group_names[] = {"location", "time",     "camera",
                                            "rights",   "panorama", NULL};
