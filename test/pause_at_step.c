/* Preloaded by test_fault_injection.py. A step is a change that tare makes below $PAUSE_PROJECT, or
 * the start of a build tool or of the target. Each appends a byte to $PAUSE_CONTROL/steps, and step
 * number $PAUSE_STEP creates `paused` there and waits for `resume`. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static int open_control_file(const char *name, int flags) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", getenv("PAUSE_CONTROL"), name);
  return open(path, flags | O_CLOEXEC, 0600);
}

static void count_step(void) {
  const int steps = open_control_file("steps", O_WRONLY | O_CREAT | O_APPEND);
  const off_t number = write(steps, ".", 1) == 1 ? lseek(steps, 0, SEEK_CUR) : -1;
  close(steps);
  if (number == atoi(getenv("PAUSE_STEP"))) {
    close(open_control_file("paused", O_WRONLY | O_CREAT));
    int resume = -1;
    while ((resume = open_control_file("resume", O_RDONLY)) < 0) {
      usleep(1000);
    }
    close(resume);
  }
}

static int count_change(int result, const char *path) {
  const char *project = getenv("PAUSE_PROJECT");
  char process_name[16] = "";
  if (result == 0 && strncmp(path, project, strlen(project)) == 0 &&
      prctl(PR_GET_NAME, process_name) == 0 && strcmp(process_name, "worker") == 0) {
    count_step();
  }
  return result;
}

#define CALL_NEXT(name, ...) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))(__VA_ARGS__)

int rename(const char *from, const char *to) {
  return count_change(CALL_NEXT(rename, from, to), to);
}
int link(const char *from, const char *to) { return count_change(CALL_NEXT(link, from, to), to); }
int unlink(const char *path) { return count_change(CALL_NEXT(unlink, path), path); }
int remove(const char *path) { return count_change(CALL_NEXT(remove, path), path); }

/* An edit in place is followed by a truncation. The step lies between the two. */
int truncate(const char *path, off_t size) {
  count_change(0, path);
  return CALL_NEXT(truncate, path, size);
}

/* chmod is the last thing that a staged candidate gets. */
int chmod(const char *path, mode_t mode) {
  return count_change(CALL_NEXT(chmod, path, mode), path);
}

__attribute__((constructor)) static void count_start(void) {
  const char *name = program_invocation_short_name;
  if (strcmp(name, "app") == 0 ||
      (getenv("MAKELEVEL") != NULL && (strcmp(name, "as") == 0 || strcmp(name, "ld") == 0))) {
    count_step();
  }
}
