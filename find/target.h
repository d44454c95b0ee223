/* What blurd can find in a picture. */
#pragma once

enum find_target { FIND_FACES, FIND_PERSON, FIND_TARGET_COUNT };
