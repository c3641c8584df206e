/* hash_tree.c: prints the SHA-256 of every regular file under some directories, as sha256sum
 * would, in the order they finish. Symbolic links are followed only on the command line.
 *
 * Each file or directory is one member of a group, and holds one descriptor. So the group's
 * limit is the cap on open files. A member's spawns cannot deadlock, so any cap will do. */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <weir.h>

struct file {
    const char *path;
    int fd;
    size_t size; /* short of a full block only at the end of the file */
    unsigned char block[128 * 1024];
};

static weir_group *group;

static int complain(const char *path, int status)
{
    if (status != 0)
        fprintf(stderr, "hash_tree: %s: %s\n", path, weir_strerror(status));
    return status;
}

/* Runs on a blocking thread, so that the worker is free at once, however slow the disk. */
static int read_block(void *arg)
{
    struct file *file = arg;
    if (file->fd < 0)
        file->fd = open(file->path, O_RDONLY);
    if (file->fd < 0)
        return -errno;
    for (file->size = 0; file->size < sizeof file->block;) {
        ssize_t count = read(file->fd, file->block + file->size, sizeof file->block - file->size);
        if (count <= 0)
            return count == 0 ? 0 : -errno;
        file->size += (size_t)count;
    }
    return 0;
}

static int digest_file(const char *path, EVP_MD_CTX *context, unsigned char *digest)
{
    if (!context || !EVP_DigestInit_ex(context, EVP_sha256(), NULL))
        return -ENOMEM;
    struct file file;
    file.path = path;
    file.fd = -1;
    int status;
    do {
        status = weir_blocking(read_block, &file);
        if (status == 0 && !EVP_DigestUpdate(context, file.block, file.size))
            status = -EIO;
    } while (status == 0 && file.size == sizeof file.block);
    if (file.fd >= 0)
        close(file.fd);
    return status == 0 && !EVP_DigestFinal_ex(context, digest, NULL) ? -EIO : status;
}

/* sha256sum escapes three characters, and marks such a line with a backslash. */
static void print_line(const unsigned char *digest, const char *path)
{
    static const char special[] = "\\\n\r";
    static const char escaped[] = "\\nr";
    flockfile(stdout); /* keeps the line whole */
    if (strpbrk(path, special))
        putchar('\\');
    for (int i = 0; i < 32; i++)
        printf("%02x", digest[i]);
    fputs("  ", stdout);
    for (; *path; path++) {
        const char *found = strchr(special, *path);
        if (found)
            putchar('\\');
        putchar(found ? escaped[found - special] : *path);
    }
    putchar('\n');
    funlockfile(stdout);
}

static int hash_file(void *path)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    int status = digest_file(path, context, digest);
    EVP_MD_CTX_free(context);
    if (status == 0)
        print_line(digest, path);
    return complain(path, status);
}

static int hash_directory(void *path);

static int visit(char *path, int stat_flags)
{
    struct stat about;
    if (fstatat(AT_FDCWD, path, &about, stat_flags) != 0)
        return complain(path, -errno);
    if (!S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode))
        return 0;
    weir_task_spec spec = {.fn = S_ISDIR(about.st_mode) ? hash_directory : hash_file,
                           .arg = path,
                           .arg_size = strlen(path) + 1,
                           .group = group};
    return complain(path, weir_submit(&spec, NULL));
}

static int visit_entry(const char *parent, const char *name)
{
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return 0;
    char *path;
    if (asprintf(&path, "%s%s%s", parent, parent[strlen(parent) - 1] == '/' ? "" : "/", name) < 0)
        return complain(parent, -ENOMEM);
    int status = visit(path, AT_SYMLINK_NOFOLLOW);
    free(path);
    return status;
}

/* Runs on a blocking thread. Returns 1 if it has complained of an entry. */
static int list_directory(void *path)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, NULL);
    if (count < 0)
        return -errno;
    int failed = 0;
    for (int i = 0; i < count; i++) {
        failed |= visit_entry(path, entries[i]->d_name) != 0;
        free(entries[i]);
    }
    free(entries);
    return failed;
}

static int hash_directory(void *path)
{
    int status = weir_blocking(list_directory, path);
    return status < 0 ? complain(path, status) : status;
}

static int parse_cap(int argc, char **argv)
{
    long cap = 16;
    int option;
    while ((option = getopt(argc, argv, "n:")) == 'n') {
        char *end;
        cap = strtol(optarg, &end, 10);
        if (*end != '\0' || cap < 1 || cap > INT_MAX)
            errx(2, "-n needs a whole number above 0, not '%s'", optarg);
    }
    if (option != -1 || optind == argc)
        errx(2, "usage: hash_tree [-n MOST_OPEN_FILES] PATH...");
    return (int)cap;
}

int main(int argc, char **argv)
{
    weir_group_options options = {.limit = parse_cap(argc, argv), .keep_going = true};
    int status = weir_group_create(&group, &options);
    if (status != 0)
        errx(1, "%s", weir_strerror(status));
    int failed = 0;
    for (int i = optind; i < argc; i++)
        failed |= visit(argv[i], 0) != 0;
    failed |= weir_group_destroy(group) != 0;
    if (fflush(stdout) != 0 || ferror(stdout))
        errx(1, "cannot write to standard output");
    return failed;
}
