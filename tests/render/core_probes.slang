import cameras.lens;
import core.dispatch;
import core.sobol;
import film.schedule;

[shader("compute")]
[numthreads(64, 1, 1)]
void draw_points(uint3 id: SV_DispatchThreadID, uniform float4* points, uniform uint seed, uniform uint set,
                 uniform uint bits)
{
    Sampler sampler = { seed, thread_index(id), bits };
    if (sampler.index < 1u << bits)
        points[sampler.index] = sampler.draw(set);
}

struct JobReport
{
    uint2 pixel;
    uint sample;
    uint is_probe;
    uint slot_again;
    uint samples_started;
}

[shader("compute")]
[numthreads(64, 1, 1)]
void list_jobs(uint3 id: SV_DispatchThreadID, uniform Schedule* schedule, uniform JobReport* reports,
               uniform uint slots, uniform uint jobs)
{
    uint index = thread_index(id);
    if (index >= slots * jobs)
        return;
    uint slot = index / jobs;
    let job = schedule.job(slot, index % jobs);
    reports[index] = { job.pixel, job.sample, job.is_probe ? 1 : 0,
                       schedule.first_slot_at(job.pixel) + slot % schedule.layers,
                       schedule.samples_started(slot, schedule.rank_of(job.pixel), index % jobs + 1) };
}

struct LensRay
{
    float2 film;
    float2 u;
    float3 origin;
    float3 direction;
    float weight;
}

[shader("compute")]
[numthreads(64, 1, 1)]
void shoot_through(uint3 id: SV_DispatchThreadID, uniform Lens* lens, uniform LensRay* rays, uniform uint count)
{
    if (thread_index(id) >= count)
        return;
    var ray = rays[thread_index(id)];
    ray.weight = sample_lens(lens, ray.film, ray.u, ray.origin, ray.direction);
    rays[thread_index(id)] = ray;
}
