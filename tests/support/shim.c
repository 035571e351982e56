/* Preloaded into a test's server, to shift its clock and resolve test host names to loopback. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

static volatile struct { int64_t seconds_ahead, is_dns_slow, slow_lookups; } *dials;

__attribute__((constructor)) static void map_dials(void) {
    int file = open(getenv("SHIM_DIALS"), O_RDWR);
    dials = mmap(NULL, sizeof *dials, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
}

int gettimeofday(struct timeval *restrict now, void *restrict zone) {
    int status = syscall(SYS_gettimeofday, now, zone);
    if (dials) now->tv_sec += dials->seconds_ahead;
    return status;
}

int getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                struct addrinfo **found) {
    typeof(getaddrinfo) *look_up = dlsym(RTLD_NEXT, "getaddrinfo");
    if (host && !strcmp(host, "slow.test")) {
        dials->slow_lookups++;
        for (int tenths = 0; dials->is_dns_slow && tenths < 1200; tenths++) usleep(100000);
        return look_up("127.0.0.1", port, hints, found);
    }
    if (host && !strcmp(host, "two.test")) {
        look_up("127.0.0.2", port, hints, found);
        struct addrinfo *last = *found;
        while (last->ai_next) last = last->ai_next;
        return look_up("127.0.0.1", port, hints, &last->ai_next);
    }
    return look_up(host, port, hints, found);
}
