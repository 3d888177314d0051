/* Fuzz targets. Each takes any bytes, and aborts if Gravel misbehaves. They run in a folder of their own, and
 * read and write nothing outside it. */
#pragma once

#include "base/basics.h"
#include "gravel.h"

#define FUZZ_MEMORY_LIMIT (64 * GV_MIB)

void fuzz_cypher(const uint8_t *data, size_t size);
void fuzz_parquet(const uint8_t *data, size_t size);
void fuzz_csv(const uint8_t *data, size_t size);
void fuzz_json(const uint8_t *data, size_t size);
void fuzz_small(const uint8_t *data, size_t size);
void fuzz_archive(const uint8_t *data, size_t size);
void fuzz_log(const uint8_t *data, size_t size);
void fuzz_manifest(const uint8_t *data, size_t size);

/* A database in memory, with one thread and a small budget. */
gravel_database *fuzz_open(void);
/* Runs statements that must succeed, and returns the database. */
gravel_database *fuzz_prepare(gravel_database *database, const char *const *statements, size_t count);
/* Runs a statement for a short time at most, and reads every value. Says whether it succeeded. */
bool fuzz_run(gravel_database *database, const char *statement);
/* Aborts on an error. */
void fuzz_require(gravel_error *error);
void fuzz_write_file(const char *path, const void *data, size_t size);
