// Kernels are one-dimensional. Vulkan allows only 65,535 groups along an axis, so a launch is folded
// into rows. Group sizes are powers of two, and every kernel checks its index against its count.

static const uint ROW_THREADS = 1 << 18;

uint thread_index(uint3 dispatch_thread_id)
{
    return dispatch_thread_id.x + dispatch_thread_id.y * ROW_THREADS;
}

// The arguments of an indirect launch.
struct Dispatch
{
    uint3 groups;

    __init(uint threads, uint group_size)
    {
        uint columns = (min(threads, ROW_THREADS) + group_size - 1) / group_size;
        groups = uint3(columns, (threads + ROW_THREADS - 1) / ROW_THREADS, 1);
    }
}

// Reserves one place in a queue for each lane that calls this, with one atomic for the wave.
uint reserve(uint* count)
{
    uint lanes = WaveActiveCountBits(true);
    uint first = 0;
    if (WaveIsFirstLane())
        InterlockedAdd(*count, lanes, first);
    return WaveReadLaneFirst(first) + WavePrefixCountBits(true);
}

// As above, but each lane gets its own number of places.
uint reserve(uint* count, uint places)
{
    uint total = WaveActiveSum(places);
    uint first = 0;
    if (WaveIsFirstLane() && total > 0)
        InterlockedAdd(*count, total, first);
    return WaveReadLaneFirst(first) + WavePrefixSum(places);
}

// A plain load through a pointer is promised only its scalars' alignment, and so goes a word at a
// time. These move 16 bytes at once; the address must be a multiple of 16.
T load_wide<T>(T* address)
{
    static_assert(sizeof(T) % 16 == 0, "In an array of these, a GPU would read from the wrong address");
    return loadAligned<16>(address);
}

// As `load_wide`, for a member of any size, in a struct that has been padded for it.
T load_member<T>(T* address)
{
    return loadAligned<16>(address);
}

void store_wide<T>(T* address, T value)
{
    static_assert(sizeof(T) % 16 == 0, "In an array of these, a GPU would write to the wrong address");
    storeAligned<16>(address, value);
}

// One load on a GPU. Lavapipe gathers each component apart, so two long ones beat four short ones.
uint4 load_quad(uint4* address)
{
    let halves = load_wide((uint64_t2*)address);
    return uint4(uint(halves.x), uint(halves.x >> 32), uint(halves.y), uint(halves.y >> 32));
}
