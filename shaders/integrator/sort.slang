// Orders a wave's paths by the material that they hit, so that the lanes which shade them take the same branches.
// It sorts within windows, which keeps the reads of their state close together, and leaves out those that collided.
import accel.traverse;
import core.dispatch;
import geometry.object;
import integrator.state;

static const uint BUCKETS = 64; // The first is for paths with nothing to shade.
static const uint LEFT_OUT = BUCKETS;
static const uint PATHS_A_THREAD = SORT_WINDOW / SORT_GROUP;

groupshared uint counts[BUCKETS];
groupshared uint starts[BUCKETS];
groupshared uint window_start;

uint bucket_of(LaunchParams* params, Hit hit)
{
    if (hit.distance == COLLIDED)
        return LEFT_OUT;
    return !hit.found ? 0 : 1 + Spot(params.objects, hit.site).material() % (BUCKETS - 1);
}

[shader("compute")]
[numthreads(SORT_GROUP, 1, 1)]
void sort_paths(uint3 id: SV_DispatchThreadID, uint thread: SV_GroupIndex, uniform LaunchParams* params,
                uniform uint side)
{
    uint first = (thread_index(id) - thread) * PATHS_A_THREAD;
    uint count = params.queues.path_counts[side];
    if (thread < BUCKETS)
        counts[thread] = 0;
    GroupMemoryBarrierWithGroupSync();

    uint2 places[PATHS_A_THREAD] = {}; // A bucket, and a rank in it.
    [ForceUnroll]
    for (uint i = 0; i < PATHS_A_THREAD; i++)
        places[i].x = bucket_of(params, params.hits[min(first + i * SORT_GROUP + thread, max(count, 1) - 1)]);
    [ForceUnroll]
    for (uint i = 0; i < PATHS_A_THREAD; i++)
    {
        places[i].x = first + i * SORT_GROUP + thread < count ? places[i].x : LEFT_OUT;
        if (places[i].x != LEFT_OUT)
            InterlockedAdd(counts[places[i].x], 1, places[i].y);
    }
    GroupMemoryBarrierWithGroupSync();

    if (thread < BUCKETS)
    {
        uint start = 0;
        for (uint bucket = 0; bucket < thread; bucket++)
            start += counts[bucket];
        starts[thread] = start;
        if (thread == BUCKETS - 1)
            InterlockedAdd(params.queues.sorted_count, start + counts[thread], window_start);
    }
    GroupMemoryBarrierWithGroupSync();

    [ForceUnroll]
    for (uint i = 0; i < PATHS_A_THREAD; i++)
        if (places[i].x != LEFT_OUT)
            params.order[window_start + starts[places[i].x] + places[i].y] = first + i * SORT_GROUP + thread;
}
