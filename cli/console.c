#include "cli/console.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/command.h"
#include "core/clock.h"
#include "core/text.h"
#include "core/utf8.h"

#define REDRAW_SECONDS 0.1
#define CLEAR_LINE "\r\033[K"

static struct {
    pthread_mutex_t lock; /* Guards the rest, and standard error. */
    bool shown;
    size_t total, done, skipped;
    double began_at, drawn_at;
} bar = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void draw_bar(void)
{
    static const char filled[] = "==============================";
    const int width = (int)strlen(filled);
    const size_t total = MAX(bar.total, bar.done); /* Files may have been added since the count. */
    const int length = (int)((size_t)width * bar.done / total);
    bar.drawn_at = clock_now();

    const double spent = bar.drawn_at - bar.began_at;
    const size_t worked = bar.done - bar.skipped;
    char time[32] = "", line[128];
    if (bar.done == total) {
        snprintf(time, sizeof time, "in %.1f s", spent);
    } else if (worked > 0) {
        const size_t left = (size_t)(spent / (double)worked * (double)(total - bar.done)) + 1;
        snprintf(time, sizeof time, "%zu:%02zu left", left / 60, left % 60);
    }
    snprintf(line, sizeof line, "%zu/%zu [%-*.*s] %s", bar.done, total, width, length, filled,
             time);
    /* A line that wrapped could not be drawn over. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, CLEAR_LINE "%.*s", window.ws_col ? window.ws_col - 1 : INT_MAX, line);
}

void console_say(const char *format, ...)
{
    char text[PATH_MAX + sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    utf8_make_printable(text);
    pthread_mutex_lock(&bar.lock);
    fprintf(stderr, "%sblurd: %s\n", bar.shown ? CLEAR_LINE : "", text);
    if (bar.shown)
        draw_bar();
    pthread_mutex_unlock(&bar.lock);
}

static const char *shown_name(const char *path)
{
    return is_standard_stream(path) ? "standard input" : path;
}

/* A detail usually names its key, but never that key's place in a list of steps. */
static struct phrase place_of(const struct error *error)
{
    struct phrase place = {""};
    if (strpbrk(error->field, ".[") || !strstr(error->detail, error->field))
        snprintf(place.text, sizeof place.text, "%s: ", error->field);
    return place;
}

void console_refuse(const char *command, const struct error *error)
{
    console_say("%s%s (see blurd %s --help)", place_of(error).text, error->detail, command);
}

void console_fail(const char *path, const struct error *error)
{
    console_say("%s: %s%s", shown_name(path), place_of(error).text, error->detail);
}

void console_warn(const char *path, const char *warning)
{
    console_say("%s: warning: %s", shown_name(path), warning);
}

void console_begin_progress(size_t files)
{
    const char *terminal = getenv("TERM");
    pthread_mutex_lock(&bar.lock);
    bar.shown = files > 1 && isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    bar.total = files;
    bar.began_at = clock_now();
    if (bar.shown)
        draw_bar();
    pthread_mutex_unlock(&bar.lock);
}

void console_count_file(bool skipped)
{
    pthread_mutex_lock(&bar.lock);
    bar.done++;
    bar.skipped += skipped;
    if (bar.shown && clock_now() - bar.drawn_at >= REDRAW_SECONDS)
        draw_bar();
    pthread_mutex_unlock(&bar.lock);
}

void console_end_progress(void)
{
    pthread_mutex_lock(&bar.lock);
    if (bar.shown) {
        bar.total = MAX(bar.done, 1);
        draw_bar();
        fputc('\n', stderr);
    }
    bar.shown = false;
    pthread_mutex_unlock(&bar.lock);
}
