// Smooth normals, weighted by corner angle, for many meshes at once. They are summed in fixed point,
// so that the order in which threads arrive does not show in the picture.
import core.dispatch;
import core.math;
import geometry.shape;

static const float FIXED_ONE = 1 << 20;

struct SmoothedMesh
{
    Shape* shape;
    uint* smoothing;
    float3* leans; // As in scene/geometry.py. Null: none.
    uint2 first;   // The triangles (x) and normals (y) of the meshes before it.
}

enum Step : uint
{
    Clear,
    Add,
    Finish,
}

void add_triangle(SmoothedMesh mesh, uint triangle)
{
    uint3 corners = mesh.shape.corners(triangle);
    float3 p[3];
    [ForceUnroll]
    for (int i = 0; i < 3; i++)
        p[i] = mesh.shape.point_at(corners[i], 0.5);
    float3 along[3];
    [ForceUnroll]
    for (int i = 0; i < 3; i++)
        along[i] = normalize_or(p[(i + 1) % 3] - p[i], 0);
    float3 across = cross(along[0], along[1]);
    // A triangle that is a line, but for rounding, has no normal to give.
    if (length(across) < 1e-6)
        return;
    float3 outward = normalize(across);
    [ForceUnroll]
    for (int i = 0; i < 3; i++)
    {
        float angle = acos(clamp(-dot(along[i], along[(i + 2) % 3]), -1, 1));
        float3 lean = mesh.leans == nullptr ? float3(0, 0, 1) : mesh.leans[3 * triangle + i];
        float3 normal = lean.x * along[0] + lean.y * cross(outward, along[0]) + lean.z * outward;
        int3 share = int3(round(normal * angle * FIXED_ONE));
        let sum = (int*)mesh.shape.normals.values + 3 * mesh.smoothing[3 * triangle + i];
        InterlockedAdd(sum[0], share.x);
        InterlockedAdd(sum[1], share.y);
        InterlockedAdd(sum[2], share.z);
    }
}

// A thread for each triangle in the `Add` step, and for each normal in the others.
[shader("compute")]
[numthreads(128, 1, 1)]
void smooth(uint3 id: SV_DispatchThreadID, uniform SmoothedMesh* meshes, uniform uint mesh_count, uniform uint count,
            uniform uint step)
{
    uint index = thread_index(id);
    if (index >= count)
        return;
    uint axis = Step(step) == Step.Add ? 0 : 1;
    uint low = 0;
    for (uint high = mesh_count; high - low > 1;)
    {
        uint middle = (low + high) / 2;
        if (meshes[middle].first[axis] <= index)
            low = middle;
        else
            high = middle;
    }
    let mesh = meshes[low];
    index -= mesh.first[axis];
    let normal = (float3*)mesh.shape.normals.values + index;
    if (Step(step) == Step.Add)
        add_triangle(mesh, index);
    else
        *normal = Step(step) == Step.Clear ? float3(0) : normalize_or(float3(*(int3*)normal), 0);
}
