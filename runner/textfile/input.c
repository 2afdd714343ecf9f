#include "textfile/input.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int BLOCK_BYTES = 128 * 1024;

struct TextInput {
    char *name;
    char *folder;
    int descriptor;
    struct stat opened;
    char *sha256; /* once it is known */
};

static bool cannot_read(const TextInput *input, Error **error)
{
    return error_set(error, ERROR_REFUSED, "cannot read %s: %s", input->name, g_strerror(errno));
}

static bool cannot_spool(const TextInput *input, Error **error)
{
    error_set(error, ERROR_FATAL, "cannot copy %s to a temporary file: %s", input->name, g_strerror(errno));
    return error_hint(error, "Set TMPDIR to a folder with room for it.");
}

static bool write_all(const TextInput *input, const char *bytes, size_t count, Error **error)
{
    for (size_t done = 0; done < count;) {
        const ssize_t written = write(input->descriptor, bytes + done, count - done);
        if (written < 0)
            return cannot_spool(input, error);
        done += (size_t)written;
    }
    return true;
}

static bool open_spool(TextInput *input, Error **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "batchfix-XXXXXX", nullptr);
    input->descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return (input->descriptor >= 0 && unlink(path) == 0) || cannot_spool(input, error);
}

static bool spool(TextInput *input, int source, Error **error)
{
    if (!open_spool(input, error))
        return false;
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    for (;;) {
        const ssize_t count = read(source, block, BLOCK_BYTES);
        if (count <= 0)
            return count == 0 || cannot_read(input, error);
        if (!write_all(input, block, (size_t)count, error))
            return false;
    }
}

static bool open_path(TextInput *input, const char *path, Error **error)
{
    const int source = open(path, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return cannot_read(input, error);
    if (fstat(source, &input->opened) == 0 && S_ISREG(input->opened.st_mode)) {
        input->descriptor = source;
        input->folder = g_path_get_dirname(path);
        return true;
    }
    const bool copied = spool(input, source, error);
    close(source);
    return copied;
}

TextInput *text_input_open(const char *path, Error **error)
{
    const bool standard = strcmp(path, "-") == 0;
    g_autoptr(TextInput) input = g_new0(TextInput, 1);
    input->name = g_strdup(standard ? "standard input" : path);
    input->descriptor = -1;
    if (!(standard ? spool(input, STDIN_FILENO, error) : open_path(input, path, error)))
        return nullptr;
    // NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions): it cannot see that error_hint returns false
    if (fstat(input->descriptor, &input->opened) != 0) {
        cannot_read(input, error);
        return nullptr;
    }
    return g_steal_pointer(&input);
}

TextInput *text_input_of_text(const char *name, const char *text, Error **error)
{
    g_autoptr(TextInput) input = g_new0(TextInput, 1);
    input->name = g_strdup(name);
    const bool copied = open_spool(input, error) && write_all(input, text, strlen(text), error) &&
                        (fstat(input->descriptor, &input->opened) == 0 || cannot_read(input, error));
    return copied ? g_steal_pointer(&input) : nullptr;
}

void text_input_free(TextInput *input)
{
    if (!input)
        return;
    if (input->descriptor >= 0)
        close(input->descriptor);
    g_free(input->name);
    g_free(input->folder);
    g_free(input->sha256);
    g_free(input);
}

const char *text_input_name(const TextInput *input)
{
    return input->name;
}

const char *text_input_folder(const TextInput *input)
{
    return input->folder;
}

static bool hash_into(const TextInput *input, EVP_MD_CTX *hash, unsigned char *digest, Error **error)
{
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    bool hashes = EVP_DigestInit(hash, EVP_sha256());
    for (int64_t offset = 0, count = 1; hashes && count > 0; offset += count) {
        if ((count = text_input_read(input, offset, block, BLOCK_BYTES, error)) < 0)
            return false;
        hashes = EVP_DigestUpdate(hash, block, (size_t)count);
    }
    return (hashes && EVP_DigestFinal(hash, digest, nullptr)) ||
           error_set(error, ERROR_FATAL, "OpenSSL has no SHA-256");
}

/* OpenSSL uses the processor's own instructions, and is ten times as fast as GLib. */
char *text_input_sha256(const TextInput *input, Error **error)
{
    unsigned char digest[SHA256_DIGEST_LENGTH] = {};
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    if (!input->sha256 && hash_into(input, hash, digest, error)) {
        GString *hex = g_string_new(nullptr);
        for (size_t i = 0; i < sizeof digest; i++)
            g_string_append_printf(hex, "%02x", digest[i]);
        ((TextInput *)input)->sha256 = g_string_free(hex, false);
    }
    EVP_MD_CTX_free(hash);
    return g_strdup(input->sha256);
}

int64_t text_input_read(const TextInput *input, int64_t offset, char *buffer, size_t size, Error **error)
{
    struct stat now;
    const ssize_t count = pread(input->descriptor, buffer, size, offset);
    if (count < 0 || fstat(input->descriptor, &now) != 0) {
        cannot_read(input, error);
        return -1;
    }
    if (now.st_size != input->opened.st_size || now.st_mtim.tv_sec != input->opened.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != input->opened.st_mtim.tv_nsec) {
        error_set(error, ERROR_REFUSED, "%s changed while it was being read", input->name);
        error_hint(error, "Wait until the file is complete, and try again.");
        return -1;
    }
    return count;
}
