/* Where a job's pixels are computed. */
#pragma once

enum backend { BACKEND_AUTO, BACKEND_GPU, BACKEND_CPU };
