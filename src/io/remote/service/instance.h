/* The credentials of an EC2 instance's role, from its metadata service. */
#pragma once

#include "io/remote/service.h"

gv_status gv_instance_credentials(gv_context *context, gv_arena *arena, gv_credentials *found);
