/* The objects of one service that a statement has touched, and the blocks of them that are in flight or at
 * hand. An object keeps the version that it was first seen in. Everything here needs the cache's lock. */
#pragma once

#include "io/remote/read/fetch.h"

/* In the order that blocks are given up. */
typedef enum gv_block_use {
    GV_BLOCK_SPENT,  /* All that was asked for has been read. */
    GV_BLOCK_FIRST,  /* It came with the opening of its object, and may be all of it. */
    GV_BLOCK_WANTED, /* Only if readers have long passed it by. */
    GV_BLOCK_DROPPED,
} gv_block_use;

typedef struct gv_block {
    struct gv_object *object;
    uint64_t offset;
    size_t size;
    size_t unread;
    uint64_t position; /* How many bytes the cache had asked for before it. */
    gv_block_use use;
    unsigned holders; /* A dropped block lives on until the last lets go. */
    bool is_awaited;  /* A thread is seeing the fetch through, without the lock. */
    gv_fetch *fetch;  /* NULL once the bytes are there. */
    char *bytes;
    struct gv_block *older;
    struct gv_block *newer;
} gv_block;

typedef struct gv_object {
    const char *path;
    const char *name;     /* The path without secrets. */
    uint64_t listed_size; /* 0 if unknown. */
    size_t first_size;
    gv_block *opening; /* The first fetch, while it is under way. */
    bool is_open;
    gv_stamp stamp;
    unsigned files;
    GV_ARRAY(gv_block *) blocks; /* In order, and apart. */
    struct gv_object *next;      /* In its bucket. */
} gv_object;

typedef struct gv_block_list {
    gv_block *oldest;
    gv_block *newest;
    size_t cost;
} gv_block_list;

typedef struct gv_cache {
    gv_service *service;
    pthread_mutex_t lock;
    pthread_cond_t settled; /* A fetch has ended. */
    gv_arena arena;
    gv_object **buckets;
    size_t bucket_count;
    size_t object_count;
    size_t limit;
    gv_block_list lists[GV_BLOCK_DROPPED];
    uint64_t asked;                 /* In bytes, ever. */
    uint64_t reached;               /* The greatest position that has been read. */
    GV_ARRAY(gv_object *) expected; /* Objects that will be opened, in order. */
    uint32_t next_expected;
    uint32_t opening_count;
} gv_cache;

void gv_cache_init(gv_cache *cache, gv_service *service);
void gv_cache_free(gv_cache *cache);

/* Finds or adds it. NULL if out of memory. */
gv_object *gv_cache_object(gv_cache *cache, const char *path);
/* The path will be looked at afresh. Files that are open keep their version. */
void gv_cache_forget(gv_cache *cache, const char *path);

/* Gives up what it may, and says whether `size` more bytes fit. */
bool gv_cache_make_room(gv_cache *cache, size_t size);

/* A wanted block whose fetch is ready to be started. NULL if out of memory. */
gv_block *gv_block_create(gv_cache *cache, gv_object *object, uint64_t offset, size_t size);
/* Enters it among its object's blocks. */
gv_status gv_block_place(gv_cache *cache, gv_block *block);
/* Takes over the bytes of its finished fetch. */
void gv_block_fill(gv_cache *cache, gv_block *block);
/* Makes it the newest of that use. */
void gv_block_move(gv_cache *cache, gv_block *block, gv_block_use use);
void gv_block_drop(gv_cache *cache, gv_block *block);
void gv_block_let_go(gv_block *block);

/* The index of the first block that ends after `offset`, or their count. */
uint32_t gv_object_seek(const gv_object *object, uint64_t offset);
