// Fills an environment's trees, a level at a time from the finest.
import core.dispatch;
import core.math;
import lights.conventions;
import lights.environment;

// The cosine, kept above zero wherever any normal of the bin sees any part of the cell.
float facing(Environment* environment, uint bin, uint2 cell)
{
    float side = 1 << environment.cell_level;
    float cosine = dot(normal_of(bin), direction_of(environment.latlong_at((cell + 0.5) * side)));
    float margin = BIN_RADIUS + length(float2(PI, PI / 2) * side / environment.size);
    return wide_cosine(cosine, margin);
}

float node_mass(Environment* environment, uint bin, uint level, uint2 node)
{
    if (any(node >= environment.nodes(level)))
        return 0;
    if (bin != ALL_SIDES && level == environment.cell_level)
        return environment.mass(ALL_SIDES, level, node) * facing(environment, bin, node);
    if (level == 0)
        return sum_of(environment.patch(node).weights) / 4;
    return sum_of(load_wide(environment.children(bin, level - 1, node)));
}

// One thread for each node in each bin from `first_bin` on. With `finds_mean`, the level is not written: the
// tree so far is summed into the mean that later builds compensate for.
[shader("compute")]
[numthreads(64, 1, 1)]
void build_level(uint3 id: SV_DispatchThreadID, uniform Environment* environment, uniform uint level,
                 uniform uint first_bin, uniform uint count, uniform bool finds_mean)
{
    uint index = thread_index(id);
    if (index >= count)
        return;
    if (finds_mean)
    {
        environment.mean = environment.irradiance(ALL_SIDES) / (4 * PI);
        return;
    }
    uint2 parents = environment.nodes(level + 1);
    uint sibling = index % 4;
    uint2 parent = uint2(index / 4 % parents.x, index / 4 / parents.x % parents.y);
    uint bin = first_bin + index / 4 / (parents.x * parents.y);
    float mass = node_mass(environment, bin, level, 2 * parent + uint2(sibling % 2, sibling / 2));
    ((float*)environment.children(bin, level, parent))[sibling] = mass;
}
