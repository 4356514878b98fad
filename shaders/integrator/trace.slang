// Finds the nearest hit of each path's ray.
import accel.traverse;
import core.dispatch;
import core.ray;
import geometry.surface;
import integrator.state;
import materials.material;

struct PathRays : IRayQueue
{
    Shot* shot;
    uint side;
    uint index;

    [mutating]
    bool next(out Ray ray)
    {
        index = reserve(&shot.queues.trace_cursor);
        bool found = index < shot.queues.path_counts[side];
        ray = load_wide(shot.rays[side] + (found ? index : 0));
        return found;
    }

    [mutating]
    bool accepts(Site site) { return !HAS_FILTERS || !is_cut_out(shot.materials, Spot(shot.objects, site)); }

    [mutating]
    void finish(Hit hit) { shot.hits[index] = hit; }
}

[shader("compute")]
[numthreads(WAVE_GROUP, 1, 1)]
void trace_paths(uniform Shot* shot, uniform uint side)
{
    PathRays rays = { shot, side, 0 };
    trace<PathRays, false>(shot.accel, rays, HAS_FILTERS ? HAS_CUTOUTS : 0);
}
