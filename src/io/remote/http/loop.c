/* Only the loop's thread touches libcurl's multi handle, but to wake it. It never holds the lock while
 * libcurl moves data. */
#include "io/remote/http/loop.h"

#include "base/pool.h"

enum {
    MOST_ACTIVE = 128, /* Awaited transfers start even past this, so a stalled host holds up no other. */
    POLL_MILLISECONDS = 1000,
    IDLE_POLLS = 15,
};

typedef struct loop_state {
    pthread_mutex_t lock;
    CURLM *multi; /* NULL while there is no thread. */
    gv_transfer *queued;
    gv_transfer **queue_end;
    gv_transfer *active;
    unsigned active_count;
    unsigned era; /* Goes up in a forked child. */
} loop_state;

static loop_state loop = {.lock = PTHREAD_MUTEX_INITIALIZER, .queue_end = &loop.queued};

static void forget_parent(void) {
    loop = (loop_state){.lock = PTHREAD_MUTEX_INITIALIZER, .queue_end = &loop.queued, .era = loop.era + 1};
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_parent);
}

static void end(gv_transfer *transfer, CURLcode result) {
    transfer->result = result;
    transfer->state = GV_TRANSFER_IDLE;
    pthread_cond_signal(&transfer->ended);
}

static gv_transfer **link_to(gv_transfer **link, const gv_transfer *transfer) {
    while (*link != transfer) {
        link = &(*link)->next;
    }
    return link;
}

static void dequeue(gv_transfer **link) {
    *link = (*link)->next;
    if (!*link) {
        loop.queue_end = link;
    }
}

static void deactivate(gv_transfer **link, CURLcode result) {
    gv_transfer *transfer = *link;
    *link = transfer->next;
    loop.active_count--;
    gv_network.curl_multi_remove_handle(loop.multi, transfer->handle);
    end(transfer, result);
}

static void collect_ended(void) {
    int left;
    for (CURLMsg *message; (message = gv_network.curl_multi_info_read(loop.multi, &left));) {
        gv_transfer *transfer;
        gv_network.curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        deactivate(link_to(&loop.active, transfer), message->data.result);
    }
    for (gv_transfer **link = &loop.active; *link;) {
        if ((*link)->is_cancelled) {
            deactivate(link, CURLE_ABORTED_BY_CALLBACK);
        } else {
            link = &(*link)->next;
        }
    }
}

static void activate_queued(void) {
    for (gv_transfer **link = &loop.queued; *link;) {
        gv_transfer *transfer = *link;
        if (loop.active_count >= MOST_ACTIVE && !transfer->is_awaited) {
            link = &transfer->next;
            continue;
        }
        dequeue(link);
        if (gv_network.curl_multi_add_handle(loop.multi, transfer->handle) != CURLM_OK) {
            end(transfer, CURLE_OUT_OF_MEMORY);
            continue;
        }
        transfer->state = GV_TRANSFER_ACTIVE;
        transfer->next = loop.active;
        loop.active = transfer;
        loop.active_count++;
    }
}

static void *run(void *multi) {
    for (unsigned idle_polls = 0;;) {
        pthread_mutex_lock(&loop.lock);
        collect_ended();
        activate_queued();
        idle_polls = loop.active ? 0 : idle_polls + 1;
        loop.multi = idle_polls > IDLE_POLLS ? NULL : multi;
        pthread_mutex_unlock(&loop.lock);
        if (idle_polls > IDLE_POLLS) {
            gv_network.curl_multi_cleanup(multi);
            return NULL;
        }
        int running;
        gv_network.curl_multi_poll(multi, NULL, 0, POLL_MILLISECONDS, NULL);
        gv_network.curl_multi_perform(multi, &running);
    }
}

static gv_status start_thread(gv_context *context) {
    CURLM *multi = gv_network.curl_multi_init();
    GV_NEED(multi);
    gv_network.curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)MOST_ACTIVE);
    pthread_t thread;
    if (!gv_thread_start(&thread, run, multi)) {
        gv_network.curl_multi_cleanup(multi);
        return gv_fail(context, GV_IO_ERROR, "RequestFailed", "The system refused a thread for the network");
    }
    pthread_detach(thread);
    loop.multi = multi;
    return GV_OK;
}

gv_status gv_loop_submit(gv_transfer *transfer, gv_context *context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&loop.lock);
    gv_status status = loop.multi ? GV_OK : start_thread(context);
    if (status == GV_OK) {
        transfer->state = GV_TRANSFER_QUEUED;
        transfer->is_awaited = false;
        transfer->is_cancelled = false;
        transfer->era = loop.era;
        transfer->next = NULL;
        *loop.queue_end = transfer;
        loop.queue_end = &transfer->next;
        gv_network.curl_multi_wakeup(loop.multi);
    }
    pthread_mutex_unlock(&loop.lock);
    return status;
}

static bool is_orphan(const gv_transfer *transfer) {
    return transfer->era != loop.era && transfer->state != GV_TRANSFER_IDLE;
}

gv_status gv_loop_wait(gv_transfer *transfer, gv_context *context) {
    gv_status status = GV_OK;
    pthread_mutex_lock(&loop.lock);
    transfer->is_awaited = true;
    if (is_orphan(transfer)) {
        status = gv_fail(context, GV_IO_ERROR, "RequestFailed",
                         "The process was forked during a request. Run the statement again");
    } else if (transfer->state == GV_TRANSFER_QUEUED) {
        gv_network.curl_multi_wakeup(loop.multi);
    }
    while (status == GV_OK && transfer->state != GV_TRANSFER_IDLE) {
        gv_condition_wait_briefly(&transfer->ended, &loop.lock);
        pthread_mutex_unlock(&loop.lock);
        status = gv_check_interrupt(context);
        pthread_mutex_lock(&loop.lock);
    }
    pthread_mutex_unlock(&loop.lock);
    return status;
}

bool gv_loop_cancel(gv_transfer *transfer) {
    pthread_mutex_lock(&loop.lock);
    bool is_ours = !is_orphan(transfer);
    if (is_ours && transfer->state == GV_TRANSFER_QUEUED) {
        dequeue(link_to(&loop.queued, transfer));
    } else if (is_ours && transfer->state == GV_TRANSFER_ACTIVE) {
        transfer->is_cancelled = true;
        gv_network.curl_multi_wakeup(loop.multi);
        while (transfer->state != GV_TRANSFER_IDLE) {
            pthread_cond_wait(&transfer->ended, &loop.lock);
        }
    }
    transfer->state = GV_TRANSFER_IDLE;
    pthread_mutex_unlock(&loop.lock);
    return is_ours;
}
