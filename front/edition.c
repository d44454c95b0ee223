#include "front/edition.h"

void editions_publish(struct editions *editions, struct edition *edition)
{
    if (edition)
        edition->borrowers = 1;
    pthread_mutex_lock(&editions->lock);
    struct edition *old = editions->current;
    editions->current = edition;
    pthread_mutex_unlock(&editions->lock);
    if (old)
        edition_give_back(old);
}

struct edition *editions_borrow(struct editions *editions)
{
    pthread_mutex_lock(&editions->lock);
    struct edition *edition = editions->current;
    edition->borrowers++;
    pthread_mutex_unlock(&editions->lock);
    return edition;
}

void edition_give_back(struct edition *edition)
{
    if (--edition->borrowers == 0)
        edition->destroy(edition);
}
