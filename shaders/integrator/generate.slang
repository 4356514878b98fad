// Starts the next job of every idle slot.
import cameras.camera;
import core.dispatch;
import core.math;
import film.film;
import integrator.state;

// Passes over pixels beyond the image's edge. False when the slot has finished.
bool take_job(LaunchParams* params, uint slot, out Job job)
{
    let schedule = params.film.schedule;
    uint number = params.film.jobs[slot];
    bool found = false;
    do
    {
        job = schedule.job(slot, number);
        if (number >= STOPPED || job.sample >= schedule.samples)
            break;
        number++;
        found = all(job.pixel < schedule.size);
    }
    while (!found);
    params.film.jobs[slot] = number;
    return found;
}

// In the first wave every slot is idle, and `all_slots` is their number.
[shader("compute")]
[numthreads(WAVE_GROUP, 1, 1)]
void generate(uint3 id: SV_DispatchThreadID, uniform LaunchParams* params, uniform uint side, uniform uint all_slots)
{
    uint index = thread_index(id);
    if (index >= (all_slots > 0 ? all_slots : params.queues.idle_slots))
        return;
    uint slot = all_slots > 0 ? index : params.idle_slots[index];
    Job job;
    if (!take_job(params, slot, job))
        return;

    Path path = {};
    path.cell = params.film.schedule.cell(slot, job.rank);
    path.sample = job.sample;
    let sampler = params.sampler(path);
    float4 u = sampler.draw(0);
    float2 pixel = job.pixel + 0.5 + (job.is_probe ? 0 : params.film.offset_from_centre(u.xy));
    float time = job.is_probe || params.has_motion == 0 ? params.film.still_time : sampler.draw(1).x;
    let start = params.camera.sample(pixel, u.zw, time, job.is_probe);
    path.throughput = start.weight;
    path.cone = start.cone;
    path.set(IS_PROBE, job.is_probe);
    path.set(HAS_GUIDES, job.sample >= params.film.guide_samples);
    if (params.prospects != nullptr) // A pilot's field comes into use while paths are under way.
        params.prospects[slot] = {};
    params.queue(side, path, start.ray);
}

// In the order in which paths end, the slots would be shuffled within twenty waves. In the order of their pixels,
// neighbouring lanes get camera rays that visit the same nodes, surfaces and parts of the film.
[shader("compute")]
[numthreads(WAVE_GROUP, 1, 1)]
void list_idle(uint3 id: SV_DispatchThreadID, uniform LaunchParams* params, uniform uint words)
{
    uint word = thread_index(id);
    if (word >= words)
        return;
    uint bits = params.idle_bits[word];
    if (bits != 0)
        params.idle_bits[word] = 0;
    for (uint place = reserve(&params.queues.idle_count, countbits(bits)); bits != 0; bits &= bits - 1)
        params.idle_slots[place++] = 32 * word + firstbitlow(bits);
}

// Sizes the launches up to the next `shade`, and empties the queues that it fills.
[shader("compute")]
[numthreads(1, 1, 1)]
void advance(uniform Queues* queues, uniform uint side, uniform uint all_slots, uniform uint most_tracers)
{
    uint idle = all_slots > 0 ? all_slots : queues.idle_count;
    uint busy = idle + queues.path_counts[side];
    queues.jobs_done += queues.idle_count;
    queues.busy_slots = busy;
    queues.idle_slots = idle;
    queues.shadow_rays = queues.shadow_count;
    queues.generate = Dispatch(idle, WAVE_GROUP);
    queues.paths = Dispatch(busy, WAVE_GROUP);
    queues.sort = Dispatch((busy + SORT_WINDOW - 1) / SORT_WINDOW * SORT_GROUP, SORT_GROUP);
    queues.shade = Dispatch(busy, SHADE_GROUP);
    queues.trace = Dispatch(min(busy, most_tracers), WAVE_GROUP);
    queues.shadow = Dispatch(min(queues.shadow_count, most_tracers), WAVE_GROUP);
    queues.path_counts[1 - side] = 0;
    queues.sorted_count = 0;
    queues.idle_count = 0;
    queues.shadow_count = 0;
    queues.trace_cursor = 0;
    queues.shadow_cursor = 0;
}
