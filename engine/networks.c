#include "engine/networks.h"

#include <unistd.h>

#include "core/log.h"
#include "core/program.h"
#include "find/models.h"

static const char *usual_folder(char path[static PATH_MAX])
{
    const bool is_beside = path_beside_program(path, "models") && access(path, F_OK) == 0;
    return is_beside || path_beside_program(path, "../share/blurd/models") ? path : "/nonexistent";
}

static struct network *load(const char *folder, enum find_target target)
{
    char path[PATH_MAX];
    struct error why;
    struct network *network = network_load(target, folder ? folder : usual_folder(path), &why);
    if (!network)
        log_message(folder || why.code != ERROR_NOT_FOUND ? LOG_LEVEL_WARN : LOG_LEVEL_INFO,
                    "find=%s is not available: %s", find_target_name(target), why.detail);
    return network;
}

const struct network *networks_get(struct networks *networks, enum find_target target,
                                   struct error *error)
{
    pthread_mutex_lock(&networks->lock);
    if (!networks->tried[target])
        networks->loaded[target] = load(networks->folder, target);
    networks->tried[target] = true;
    const struct network *network = networks->loaded[target];
    pthread_mutex_unlock(&networks->lock);
    if (!network)
        fail(error, ERROR_MODEL_MISSING,
             "this blurd lacks the model for find=%s; `make models` fetches it, and the setting "
             "models names its folder",
             find_target_name(target));
    return network;
}

bool networks_open(struct networks *networks, const char *folder, struct gpu *gpu,
                   struct error *error)
{
    *networks = (struct networks){folder, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (enum find_target target = 0; gpu && target < FIND_TARGET_COUNT; target++) {
        const struct network *network = networks_get(networks, target, &(struct error){0});
        if (network && !gpu->add_network(gpu, network, error))
            return false;
    }
    return true;
}

void networks_close(struct networks *networks)
{
    for (enum find_target target = 0; target < FIND_TARGET_COUNT; target++)
        network_free(networks->loaded[target]);
}
