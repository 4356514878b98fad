// One pass of a stable radix sort of 16-byte keys, by one of their bytes. A group takes a tile of keys.
import core.dispatch;
import accel.group;

static const uint DIGITS = 256;
static const uint DIGITS_EACH = DIGITS / GROUP;

struct Pass
{
    uint4* keys;
    uint4* sorted;
    uint* tallies; // [digit][tile], and then each digit's total.
    uint count;
    uint tile_size;
    uint tile_count;
    uint byte;

    uint digit_of(uint4 key) { return (key[byte / 4] >> (8 * (byte % 4))) & 255; }

    uint* tally(uint digit, uint tile) { return tallies + digit * tile_count + tile; }

    uint* total(uint digit) { return tally(DIGITS, digit); }

    uint end_of(uint tile) { return min((tile + 1) * tile_size, count); }
}

groupshared uint counters[DIGITS];
groupshared uint holders[DIGITS]; // A bit for each thread whose key has the digit.

[shader("compute")]
[numthreads(GROUP, 1, 1)]
void count_digits(uint3 group: SV_GroupID, uint thread: SV_GroupIndex, uniform Pass work)
{
    uint tile = group.x;
    for (uint digit = thread; digit < DIGITS; digit += GROUP)
        counters[digit] = 0;
    GroupMemoryBarrierWithGroupSync();
    for (uint index = tile * work.tile_size + thread; index < work.end_of(tile); index += GROUP)
        InterlockedAdd(counters[work.digit_of(load_wide(work.keys + index))], 1);
    GroupMemoryBarrierWithGroupSync();
    for (uint digit = thread; digit < DIGITS; digit += GROUP)
        *work.tally(digit, tile) = counters[digit];
}

// A group for each digit turns its tallies into the sums over earlier tiles.
[shader("compute")]
[numthreads(GROUP, 1, 1)]
void sum_tallies(uint3 group: SV_GroupID, uint thread: SV_GroupIndex, uniform Pass work)
{
    let row = work.tally(group.x, 0);
    uint share = (work.tile_count + GROUP - 1) / GROUP;
    uint end = min((thread + 1) * share, work.tile_count);
    uint sum = 0;
    for (uint tile = thread * share; tile < end; tile++)
        sum += row[tile];
    sum = group_sum_before(thread, sum);
    for (uint tile = thread * share; tile < end; tile++)
    {
        uint tally = row[tile];
        row[tile] = sum;
        sum += tally;
    }
    if (thread == GROUP - 1)
        *work.total(group.x) = sum;
}

[shader("compute")]
[numthreads(GROUP, 1, 1)]
void scatter(uint3 group: SV_GroupID, uint thread: SV_GroupIndex, uniform Pass work)
{
    uint tile = group.x;
    uint start = 0;
    for (uint i = 0; i < DIGITS_EACH; i++)
        start += *work.total(thread * DIGITS_EACH + i);
    start = group_sum_before(thread, start);
    for (uint digit = thread * DIGITS_EACH; digit < (thread + 1) * DIGITS_EACH; digit++)
    {
        counters[digit] = start + *work.tally(digit, tile);
        holders[digit] = 0;
        start += *work.total(digit);
    }

    [loop]
    for (uint first = tile * work.tile_size; first < work.end_of(tile); first += GROUP)
    {
        bool has_key = first + thread < work.count;
        uint4 key = load_wide(work.keys + min(first + thread, work.count - 1));
        uint digit = work.digit_of(key);
        GroupMemoryBarrierWithGroupSync();
        if (has_key)
            InterlockedOr(holders[digit], 1u << thread);
        GroupMemoryBarrierWithGroupSync();
        uint peers = holders[digit];
        uint place = counters[digit] + countbits(peers & ((1u << thread) - 1));
        GroupMemoryBarrierWithGroupSync();
        if (has_key)
            store_wide(work.sorted + place, key);
        if (peers >> thread == 1)
        {
            counters[digit] = place + 1;
            holders[digit] = 0;
        }
    }
}
