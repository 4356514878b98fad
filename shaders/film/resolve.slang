// Turns the film's sums into images, top row first. An image that is not wanted is null.
import core.dispatch;
import film.film;

struct Images
{
    float4* color; // Or, with `is_half`, four half floats a pixel.
    float3* albedo;
    float3* normal;
    float* depth;
    int* primId;
    int* instanceId;
    int* elementId;
    float3* bvhCost;
    uint is_half;
}

// A pixel that has had no turn yet shows the nearest coarser one that has.
uint stand_in(uint rank, uint ranks_done)
{
    while (rank >= ranks_done && rank > 0)
        rank &= (1u << (firstbithigh(rank) & ~1u)) - 1;
    return rank;
}

// Blue at 4 steps or fewer, through green at 32, to red at 256 or more.
float3 heat(uint steps)
{
    float t = saturate((log2(float(max(steps, 1))) - 2) / 6);
    return saturate(float3(4 * t - 2, 2 - abs(4 * t - 2), 2 - 4 * t));
}

[shader("compute")]
[numthreads(128, 1, 1)]
void resolve(uint3 id: SV_DispatchThreadID, uniform Film* film, uniform Images* images, uniform float exposure)
{
    let schedule = film.schedule;
    uint index = thread_index(id);
    if (index >= schedule.size.x * schedule.size.y)
        return;
    uint2 pixel = uint2(index % schedule.size.x, index / schedule.size.x);
    uint first_slot = schedule.first_slot_at(pixel);
    uint own_rank = schedule.rank_of(pixel);
    uint jobs = film.jobs_started(first_slot);
    uint probed = schedule.probes_among(first_slot, jobs);

    if (schedule.probes != 0)
    {
        uint cell = schedule.cell(first_slot, stand_in(own_rank, probed));
        let probe = *film.probe(cell);
        if (images.bvhCost != nullptr)
            images.bvhCost[index] = heat(film.steps[schedule.pixel_id(cell)]);
        images.depth[index] = probe.depth;
        images.primId[index] = probe.prim_id;
        images.instanceId[index] = probe.instance_id;
        images.elementId[index] = probe.element_id;
    }

    let sums = film.sums_at(first_slot, stand_in(own_rank, jobs - probed));
    float samples = max(sums.samples, 1);
    float4 color = float4(sums.light.rgb * exposure / samples, saturate(1 - sums.light.w / samples));
    uint4 halves = f32tof16(min(color, 65504));
    if (images.color != nullptr && images.is_half != 0)
        ((uint2*)images.color)[index] = halves.xz | (halves.yw << 16);
    else if (images.color != nullptr)
        store_wide(images.color + index, color);
    if (film.albedo != nullptr)
    {
        images.albedo[index] = sums.albedo / samples;
        images.normal[index] = sums.normal / samples;
    }
}
