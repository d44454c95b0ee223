/* One thread block decodes a deflate stream from a given place to a given limit, through blocks of
 * every type.
 *
 * Each thread takes a piece of the bits, and at first guesses that a token starts on its first bit.
 * Huffman codes synchronise: after a wrong start, decoding soon lands on a true token boundary and
 * is right from there on. So most threads end in the right place anyway. Each then decodes again
 * from where its neighbour ended, until all agree. */
#pragma once

#include "gpu/png/decoder_codes.cuh"

/* An odd number of words, so that the threads of a warp read different banks. */
constexpr uint32_t PIECE_WORDS = 17, PIECE_BITS = 32 * PIECE_WORDS;
static_assert(WALK_THREADS * PIECE_BITS >= (STRETCH_SECTORS + 1) * SECTOR_BITS,
              "the threads cover any stretch at once");

/* A walker gives up when it has spent its allowance. The unit is about half a microsecond. */
constexpr int HEADER_COST = 1, HUFFMAN_COST = 64, EVERY_ENTRY_COST = 128;

struct walk_memory {
    block_codes codes;
    uint32_t words[WALK_THREADS * PIECE_WORDS + 3]; /* Positions in a piece count from these. */
    uint32_t exits[WALK_THREADS];
    uint8_t exit_by_entry[WALK_THREADS][64 + 4]; /* See true_entry(). Padded across the banks. */
};

/* All threads of the block call each method, with the same arguments. If WRITES, the tokens go to
 * the job's slots. */
template <bool WRITES> struct walker {
    const decoder_job &job;
    walk_memory &memory;
    int allowance;
    uint32_t offset = 0;                   /* Of the next inflated byte. */
    uint32_t loaded = LOST;                /* The code that is in `memory`. */
    uint32_t heeded = IS_END | IS_INVALID; /* Flags that stop decoding. Others are ignored. */

    /* Stops at the first token or header from `limit` on, or after the stream's last block. The
     * result's code is LOST if the bits are not valid, or if the allowance ran out. */
    __device__ __forceinline__ place walk(place at, uint32_t limit)
    {
        while (at.position < limit && at.code != LOST) {
            if (at.code == BETWEEN_BLOCKS && at.position + 8 > job.end)
                break;
            if (allowance <= 0)
                return {0, LOST};
            at = at.code == BETWEEN_BLOCKS ? open_block(at.position) : read_tokens(at, limit);
        }
        return at;
    }

    /* The first token from `start` on, if its code is right. Decoding starts early enough that it
     * has almost always synchronised by then. */
    __device__ __forceinline__ place guess_entry(place start)
    {
        constexpr uint32_t RUN_UP_BITS = 1024;
        if (allowance <= 0 || !load(start.code))
            return {0, LOST};
        uint32_t position = start.position - RUN_UP_BITS;
        while (threadIdx.x == 0 && position < start.position)
            position += memory.codes.read(job.stream, position).bits;
        return {block_max<WALK_THREADS>(position).total, start.code};
    }

  private:
    /* Added to the position at which a piece was left, if its block ended or was not valid. */
    static constexpr uint32_t FLAG_SHIFT = 16, STOPPED = (IS_END | IS_INVALID) << FLAG_SHIFT;

    struct piece {
        uint32_t entry, exit, bytes;
    };

    __device__ __forceinline__ uint32_t load(uint32_t code)
    {
        const uint32_t after_header = memory.codes.load(job.stream, code);
        loaded = after_header ? code : LOST;
        return after_header;
    }

    __device__ __forceinline__ place open_block(uint32_t position)
    {
        allowance -= HEADER_COST;
        const uint32_t bits = peek(job.stream, position), is_final = bits & 1;
        if (WRITES && threadIdx.x == 0) {
            atomicAdd(&job.progress->final_blocks, is_final);
            atomicMax(&job.progress->last_header, 2 * position + is_final);
        }
        switch (bits >> 1 & 3) {
        case STORED_BLOCK:
            return read_stored(round_up(position + BLOCK_TYPE_BITS, 8));
        case FIXED_BLOCK:
            return {position + BLOCK_TYPE_BITS, FIXED_CODE};
        case DYNAMIC_BLOCK: {
            const uint32_t after_header = load(position);
            return {after_header, loaded};
        }
        default:
            return {0, LOST};
        }
    }

    /* The size comes twice, the second time inverted. */
    __device__ __forceinline__ place read_stored(uint32_t position)
    {
        const uint32_t sizes = peek(job.stream, position), size = sizes & 0xffff;
        const uint32_t after = position + 32 + 8 * size;
        if (size != ~sizes >> 16 || after > job.end)
            return {0, LOST};
        if constexpr (WRITES) {
            const uint8_t *__restrict__ in = stream_bytes(job) + position / 8 + 4;
            uint16_t *__restrict__ out = job.slots + offset;
#pragma unroll 8
            for (uint32_t i = threadIdx.x; i < size; i += WALK_THREADS)
                out[i] = SLOT_LITERAL | in[i];
        }
        offset += size;
        return {after, BETWEEN_BLOCKS};
    }

    /* Calls `use(token, bytes before it)` for each token that starts before `end`. */
    template <typename Use>
    __device__ __forceinline__ piece read_piece(uint32_t entry, uint32_t end, Use use) const
    {
        piece result = {entry, entry, 0};
        while (result.exit < end) {
            const token next = memory.codes.read(memory.words, result.exit);
            result.exit += next.bits + ((next.flags & heeded) << FLAG_SHIFT);
            if (!(next.flags & heeded)) {
                use(next, result.bytes);
                result.bytes += next.bytes;
            }
        }
        return result;
    }

    /* For bits that do not synchronise, such as a flat area's one token over and over. Each thread
     * works back through its piece, and finds for every bit where decoding from it would leave the
     * piece. Following those tables from the first piece's entry then gives every piece's entry. */
    __device__ __forceinline__ uint32_t true_entry(uint32_t first_entry, uint32_t piece_count)
    {
        constexpr uint32_t RING = 64, NO_EXIT = 255;
        static_assert(RING >= MAX_TOKEN_BITS,
                      "an exit is kept for as long as a token can reach it");
        const uint32_t start = threadIdx.x * PIECE_BITS;
        uint8_t *exits = memory.exit_by_entry[threadIdx.x];
        for (uint32_t bit = threadIdx.x + 1 < piece_count ? PIECE_BITS : 0; bit-- > 0;) {
            const token next = memory.codes.read(memory.words, start + bit);
            const uint32_t after = bit + next.bits;
            exits[bit % RING] = next.flags & heeded   ? NO_EXIT
                                : after >= PIECE_BITS ? after - PIECE_BITS
                                                      : exits[after % RING];
        }
        __syncthreads();
        uint32_t entry = threadIdx.x < piece_count ? first_entry : NO_EXIT;
        for (uint32_t earlier = 0; earlier < threadIdx.x && entry != NO_EXIT; earlier++)
            entry = memory.exit_by_entry[earlier][entry];
        return entry == NO_EXIT ? STOPPED : start + entry;
    }

    /* Makes `own` correct for each thread up to the one that it returns: the first whose piece
     * stops, or else the last. Later pieces belong to another block, and need not agree. */
    __device__ __forceinline__ uint32_t synchronise(piece &own, uint32_t first_entry, uint32_t end,
                                                    uint32_t piece_count)
    {
        constexpr int PATIENCE = 8; /* Rounds. Photographs need two or three. */
        own = {STOPPED, STOPPED, 0};
        uint32_t entry = threadIdx.x ? threadIdx.x * PIECE_BITS : first_entry;
        const auto is_stale = [&] {
            return threadIdx.x < piece_count && !(entry & STOPPED) && entry != own.entry;
        };
        __syncthreads();
        for (int round = 0;; round++) {
            if (round == PATIENCE) {
                allowance -= EVERY_ENTRY_COST;
                entry = true_entry(first_entry, piece_count);
            }
            if (is_stale())
                own = read_piece(entry, end, [](token, uint32_t) {});
            memory.exits[threadIdx.x] = own.exit;
            __syncthreads();
            entry = threadIdx.x ? memory.exits[threadIdx.x - 1] : first_entry;

            /* The first thread that is stale or that ends the tokens, with a bit to say which. */
            const bool ends = own.exit & STOPPED || threadIdx.x + 1 == piece_count;
            const uint32_t first = block_min<WALK_THREADS>(
                is_stale() || ends ? 2 * threadIdx.x + is_stale() : UINT32_MAX);
            if (first % 2 == 0)
                return first / 2;
        }
    }

    __device__ __forceinline__ void write_token(token next, uint32_t at) const
    {
        if (next.slot >= SLOT_COPY + min(at, WINDOW_BYTES)) { /* From before the first byte. */
            *job.doubtful = 1;
            next.slot = SLOT_LITERAL;
        }
        const uint32_t end = at + next.bytes;
#pragma unroll 1
        do {
            job.slots[at] = next.slot;
            at = (at | (SLOT_RUN - 1)) + 1;
        } while (at < end);
    }

    /* Goes on to the end of the block, or to `limit`. */
    __device__ __forceinline__ place read_tokens(place at, uint32_t limit)
    {
        allowance -= HUFFMAN_COST;
        if (loaded != at.code && !load(at.code))
            return {0, LOST};
        const uint32_t base = at.position / 32 * 32;
        const uint32_t bits = min(limit - base, WALK_THREADS * PIECE_BITS);
        for (uint32_t i = threadIdx.x; i < (bits + 31) / 32 + 3; i += WALK_THREADS)
            memory.words[i] = job.stream[base / 32 + i];

        const uint32_t piece_count = (bits + PIECE_BITS - 1) / PIECE_BITS;
        const uint32_t end = min((threadIdx.x + 1) * PIECE_BITS, bits);
        piece own;
        const uint32_t last = synchronise(own, at.position - base, end, piece_count);
        const uint32_t exit = memory.exits[last];
        const block_scan bytes = block_sum<WALK_THREADS>(threadIdx.x <= last ? own.bytes : 0);
        if (WRITES && threadIdx.x <= last) {
            const uint32_t first = offset + bytes.running - own.bytes;
            read_piece(own.entry, end,
                       [&](token next, uint32_t i) { write_token(next, first + i); });
        }
        __syncthreads();
        offset += bytes.total;
        const uint32_t flags = (exit & STOPPED) >> FLAG_SHIFT;
        return {base + (exit & ~STOPPED), flags == IS_END ? BETWEEN_BLOCKS
                                          : flags         ? LOST
                                                          : at.code};
    }
};
