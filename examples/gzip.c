/* gzip.c: compresses standard input to standard output, in parallel and in bounded memory.
 *
 * A pipeline reads blocks in order, deflates them in parallel and writes them in order. Each block
 * ends on a byte boundary, so together they form one deflate stream in one gzip member. Each is
 * primed with the input before it, so the cuts cost almost nothing in size. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weir.h>
#include <zlib.h>

enum {
    BLOCK_SIZE = 128 * 1024,
    HISTORY_SIZE = 32 * 1024,                  /* as far back as deflate can refer */
    OUTPUT_SIZE = BLOCK_SIZE + BLOCK_SIZE / 8, /* deflate adds under 0.1% at worst */
};

/* Statuses of our own. weir's are negative, and it passes these through. */
enum { READ_FAILED = 1, WRITE_FAILED, DEFLATE_FAILED };

struct block {
    unsigned char history[HISTORY_SIZE], input[BLOCK_SIZE], output[OUTPUT_SIZE];
    uInt history_size, input_size, output_size;
    uLong crc;
};

struct stream {
    int level;
    struct {
        unsigned char history[HISTORY_SIZE];
        uInt history_size;
        int error;
    } reader;
    struct {
        uLong crc;
        uint64_t length;
        int error;
    } writer;
};

static int read_block(void *item, void *arg)
{
    struct block *block = item;
    struct stream *stream = arg;

    if (feof(stdin))
        return WEIR_STOP;
    block->input_size = (uInt)fread(block->input, 1, BLOCK_SIZE, stdin);
    if (ferror(stdin)) {
        stream->reader.error = errno;
        return READ_FAILED;
    }
    if (block->input_size == 0)
        return WEIR_STOP;

    block->history_size = stream->reader.history_size;
    memcpy(block->history, stream->reader.history, block->history_size);
    /* Only the last block can be short, and nothing reads its history. */
    memcpy(stream->reader.history, block->input + BLOCK_SIZE - HISTORY_SIZE, HISTORY_SIZE);
    stream->reader.history_size = HISTORY_SIZE;
    return 0;
}

/* Each lane keeps one deflater, since making one costs 256 KiB of fresh memory. */
static int create_deflater(int lane, void *arg, void **local)
{
    (void)lane;
    const struct stream *stream = arg;
    z_stream *deflater = calloc(1, sizeof *deflater);

    /* Negative window bits ask for raw deflate: we write the gzip wrapping ourselves. */
    if (!deflater || deflateInit2(deflater, stream->level, Z_DEFLATED, -MAX_WBITS, 8,
                                  Z_DEFAULT_STRATEGY) != Z_OK) {
        free(deflater);
        return -ENOMEM;
    }
    *local = deflater;
    return 0;
}

static void destroy_deflater(void *local, void *arg)
{
    (void)arg;
    deflateEnd(local);
    free(local);
}

static int deflate_block(void *item, void *local)
{
    struct block *block = item;
    z_stream *deflater = local;

    if (deflateReset(deflater) != Z_OK ||
        deflateSetDictionary(deflater, block->history, block->history_size) != Z_OK)
        return DEFLATE_FAILED;
    deflater->next_in = block->input;
    deflater->avail_in = block->input_size;
    deflater->next_out = block->output;
    deflater->avail_out = OUTPUT_SIZE;
    if (deflate(deflater, Z_SYNC_FLUSH) != Z_OK || deflater->avail_out == 0)
        return DEFLATE_FAILED;
    block->output_size = OUTPUT_SIZE - deflater->avail_out;
    block->crc = crc32(0, block->input, block->input_size);
    return 0;
}

static int write_bytes(struct stream *stream, const unsigned char *bytes, size_t size)
{
    if (fwrite(bytes, 1, size, stdout) == size)
        return 0;
    stream->writer.error = errno;
    return WRITE_FAILED;
}

static int write_block(void *item, void *arg)
{
    const struct block *block = item;
    struct stream *stream = arg;

    stream->writer.crc = crc32_combine(stream->writer.crc, block->crc, block->input_size);
    stream->writer.length += block->input_size;
    return write_bytes(stream, block->output, block->output_size);
}

static int write_header(struct stream *stream)
{
    /* RFC 1952: the magic number, deflate, no flags, no time, no hints, Unix. */
    static const unsigned char header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};
    return write_bytes(stream, header, sizeof header);
}

static int write_trailer(struct stream *stream)
{
    /* An empty last deflate block, then the checksum and the length, low byte first. */
    unsigned char trailer[10] = {3, 0};

    for (int i = 0; i < 4; i++) {
        trailer[2 + i] = (unsigned char)(stream->writer.crc >> (8 * i));
        trailer[6 + i] = (unsigned char)(stream->writer.length >> (8 * i));
    }
    return write_bytes(stream, trailer, sizeof trailer);
}

static int compress_stream(struct stream *stream, const char *name)
{
    const weir_pipeline_spec pipeline = {
        .item_size = sizeof(struct block),
        .read = read_block,
        .transform = deflate_block,
        .write = write_block,
        .local_init = create_deflater,
        .local_finish = destroy_deflater,
        .name = name,
    };

    int status = write_header(stream);
    if (status == 0)
        status = weir_pipeline(&pipeline, stream);
    return status == 0 ? write_trailer(stream) : status;
}

static void report(const struct stream *stream, int status)
{
    if (status == READ_FAILED)
        fprintf(stderr, "gzip: cannot read input: %s\n", strerror(stream->reader.error));
    else if (status == WRITE_FAILED)
        fprintf(stderr, "gzip: cannot write output: %s\n", strerror(stream->writer.error));
    else if (status == DEFLATE_FAILED)
        fputs("gzip: zlib could not deflate a block\n", stderr);
    else
        fprintf(stderr, "gzip: %s\n", weir_strerror(status));
}

static int usage(void)
{
    fputs("Usage: gzip [-1 ... -9] [-n NAME] < FILE > FILE.gz\n"
          "  -1 ... -9  fastest to smallest; the default is -6\n"
          "  -n NAME    the pipeline's name in a WEIR_TRACE timeline\n",
          stderr);
    return 2;
}

int main(int argc, char **argv)
{
    struct stream stream = {.level = 6};
    const char *name = "gzip";

    for (int option; (option = getopt(argc, argv, "123456789n:")) != -1;) {
        if (option == '?')
            return usage();
        if (option == 'n')
            name = optarg;
        else
            stream.level = option - '0';
    }
    if (optind < argc || isatty(STDOUT_FILENO))
        return usage();

    /* A closed pipe is then a write error like any other, whichever thread meets it. */
    signal(SIGPIPE, SIG_IGN);
    /* Blocks are large already, and an unbuffered write reports its own error. */
    setvbuf(stdout, NULL, _IONBF, 0);

    int status = compress_stream(&stream, name);
    if (status != 0)
        report(&stream, status);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
