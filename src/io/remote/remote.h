/* The file systems of URLs: web servers and object stores. */
#pragma once

#include "io/scheme.h"

/* Each is a gv_scheme's `open`. The file system serves one server or one bucket: that of `location`. */
gv_status gv_remote_open_web(const gv_scheme *scheme, gv_context *context, const char *location,
                             gv_options *options, gv_file_system **system);
gv_status gv_remote_open_s3(const gv_scheme *scheme, gv_context *context, const char *location,
                            gv_options *options, gv_file_system **system);
gv_status gv_remote_open_azure(const gv_scheme *scheme, gv_context *context, const char *location,
                               gv_options *options, gv_file_system **system);
