/* Writing an object as a stream: in one request if it is small, else in parts that are sent while the next
 * ones are written. */
#pragma once

#include "io/remote/service.h"

gv_status gv_upload_create(gv_service *service, gv_context *context, const char *path, gv_output **output);
