#include "config/setting_table.h"

#include <ctype.h>
#include <string.h>

#define FIELD(name) #name, offsetof(struct settings, name)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define BYTES_FROM(bytes) .least = (bytes), .most = 1024.0 * 1024 * GIB
#define SECONDS_FROM(seconds) .least = (seconds), .most = 1e6

const struct setting setting_table[] = {
    {FIELD(config), SETTING_TEXT, "FILE", .unset = "none", .help = "A JSON file of settings"},
    {FIELD(host), SETTING_TEXT, "ADDRESS", "127.0.0.1",
     .help = "The address to listen on; 0.0.0.0 or :: for all"},
    {FIELD(port), SETTING_COUNT, "N", "8080", .most = 65535,
     .help = "The port to listen on; 0 picks a free one"},
    {FIELD(backend), SETTING_CHOICE, "auto|gpu|cpu", "auto", CHOICES("auto", "gpu", "cpu"),
     .help = "auto takes the GPU if there is one; gpu refuses to start without"},
    {FIELD(gpu_device), SETTING_COUNT, "N", "0", .most = 1023, .help = "Which CUDA device to use"},
    {FIELD(gpu_memory), SETTING_SIZE, "SIZE", .unset = "a share of what is free", BYTES_FROM(0),
     .help = "Device memory to take at start"},
    {FIELD(threads), SETTING_COUNT, "N", .unset = "the cores allowed", .least = 1, .most = 1024,
     .help = "Cores that do pixel work"},
    {FIELD(queue), SETTING_COUNT, "N", .unset = "8 for each core allowed, at least 64",
     .most = 65536, .help = "Jobs that may wait before requests get 503"},
    {FIELD(memory), SETTING_SIZE, "SIZE", .unset = "from the memory allowed", BYTES_FROM(MIB),
     .help = "The budget for uploads, specs, weights, pixels and unsent replies"},
    {FIELD(max_body), SETTING_SIZE, "SIZE", "128M", BYTES_FROM(1),
     .help = "The largest request body, or file from a source"},
    {FIELD(max_pixels), SETTING_SIZE, "N", "250000000", .least = 1, .most = 1e12,
     .help = "The most pixels in a source or in any step's result; 16 times that in all frames"},
    {FIELD(deadline), SETTING_SECONDS, "SECONDS", "30", SECONDS_FROM(0.001),
     .help = "Time for a job, from the end of its upload or the start of its fetch"},
    {FIELD(upload_timeout), SETTING_SECONDS, "SECONDS", "60", SECONDS_FROM(0.01),
     .help = "Time from a request's first byte to its last"},
    {FIELD(download_timeout), SETTING_SECONDS, "SECONDS", "60", SECONDS_FROM(0.01),
     .help = "Time to read a reply"},
    {FIELD(idle_timeout), SETTING_SECONDS, "SECONDS", "75", SECONDS_FROM(0.01),
     .help = "Time that a connection may wait between requests"},
    {FIELD(drain_delay), SETTING_SECONDS, "SECONDS", "0", SECONDS_FROM(0),
     .help = "Time after SIGTERM for which /readyz fails while work is still taken"},
    {FIELD(drain_timeout), SETTING_SECONDS, "SECONDS", "30", SECONDS_FROM(0),
     .help = "Time after that to finish and send what was taken"},
    {FIELD(api_keys), SETTING_LIST, "KEY,...", .unset = "none",
     .help = "Keys, one of which a POST must carry as a bearer token"},
    {FIELD(api_keys_file), SETTING_TEXT, "FILE", .unset = "none",
     .help = "A file of more keys, one a line, each alone or after its name"},
    {FIELD(token_secrets), SETTING_LIST, "SECRET,...", .unset = "none",
     .help = "Secrets of 32 bytes or more, any of which may sign a bearer token or a URL"},
    {FIELD(token_secrets_file), SETTING_TEXT, "FILE", .unset = "none",
     .help = "A file of more secrets, one a line"},
    {FIELD(token_audience), SETTING_TEXT, "NAME", "blurd",
     .help = "The name that a token's aud must hold, if it has that claim"},
    {FIELD(jobs_per_caller), SETTING_COUNT, "N", .unset = "no limit", .least = 1, .most = 65536,
     .help = "Jobs that one key or one token's subject may have in hand before it gets 429"},
    {FIELD(trusted_proxies), SETTING_LIST, "RANGE,...", .unset = "none",
     .help = "Addresses or CIDR ranges whose X-Forwarded-For gives the log's client"},
    {FIELD(cors_origins), SETTING_LIST, "ORIGIN,...", .unset = "none",
     .help = "Origins whose pages may call the API, or *"},
    {FIELD(kernels), SETTING_TEXT, "FILE", .unset = "none",
     .help = "A JSON file of more named kernels, shaped like /kernels"},
    {FIELD(presets), SETTING_TEXT, "FILE", .unset = "none",
     .help = "A JSON file of named /process specs, for the key preset"},
    {FIELD(models), SETTING_TEXT, "FOLDER", .unset = "those installed with the program",
     .help = "The folder of the models that find faces and people"},
    {FIELD(sources), SETTING_LIST, "NAME=PLACE,...", .unset = "none",
     .help = "Folders, HTTP(S) URLs or s3://BUCKET/PREFIX that GET /image/NAME/PATH reads"},
    {FIELD(public_sources), SETTING_LIST, "NAME,...", .unset = "none",
     .help = "Sources that anyone may read, with any query and no signature"},
    {FIELD(cache_seconds), SETTING_COUNT, "SECONDS", "86400", .most = 1e9,
     .help = "How long a cache may keep a result of /image"},
    {FIELD(log_format), SETTING_CHOICE, "auto|json|text", "auto", CHOICES("auto", "json", "text"),
     .help = "auto is text on a terminal and JSON lines elsewhere"},
    {FIELD(log_level), SETTING_CHOICE, "debug|info|warn|error", "info",
     CHOICES("debug", "info", "warn", "error"), .help = "The least level that is logged"},
};

static bool is_named(const struct setting *setting, struct bytes name)
{
    if (name.size != strlen(setting->name))
        return false;
    for (size_t i = 0; i < name.size; i++)
        if ((name.data[i] == '-' ? '_' : tolower(name.data[i])) != setting->name[i])
            return false;
    return true;
}

const struct setting *setting_find(struct bytes name)
{
    for (size_t i = 0; i < SETTING_TOTAL; i++)
        if (is_named(&setting_table[i], text_trim(name)))
            return &setting_table[i];
    return NULL;
}

struct phrase setting_flag(const char *name)
{
    struct phrase flag;
    snprintf(flag.text, sizeof flag.text, "--%s", name);
    for (char *at = flag.text; (at = strchr(at, '_'));)
        *at = '-';
    return flag;
}

void settings_write_help(FILE *out)
{
    fputs(
        "Usage: blurd [--SETTING VALUE]...\n"
        "       blurd OP|process [KEY=VALUE]... FILE|FOLDER|-... -o FILE|FOLDER|-\n"
        "Filters images, on the GPU if there is one. The first form serves HTTP, and the second\n"
        "works on files: blurd process --help lists the ops, and blurd OP --help an op's keys.\n\n"
        "Each setting is a flag (--max-pixels 1000), a variable (BLURD_MAX_PIXELS) and a key of\n"
        "the --config file (max_pixels), in that order of precedence. Sizes take K, M and G.\n\n"
        "Settings:\n",
        out);
    for (size_t i = 0; i < SETTING_TOTAL; i++) {
        const struct setting *setting = &setting_table[i];
        fprintf(out, "  %s %s  (default: %s)\n      %s\n", setting_flag(setting->name).text,
                setting->value_name, setting->initial ? setting->initial : setting->unset,
                setting->help);
    }
    fputs("\nActions:\n"
          "  --health-check  Exit 0 if the blurd with these settings is healthy, else 1\n"
          "  --help          Show this text\n"
          "  --version       Show the version\n",
          out);
}
