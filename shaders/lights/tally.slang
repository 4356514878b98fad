// Says which lights a ray found, where one sum is not enough: for the passes that split a picture's light.

struct Finds
{
    float3 total;
    float3 diffuse; // What the last vertex's diffuse lobes took of it.
}

// Kernels that make no passes leave it off, and then it costs nothing.
struct Tally
{
    bool is_on = false;
    Finds* finds = nullptr;
    float3* by_layer = nullptr;
    uint* layer_of_group = nullptr;

    void add(uint group, float3 total, float3 diffuse)
    {
        if (!is_on || !any(total > 0))
            return;
        finds.total += total;
        finds.diffuse += diffuse;
        by_layer[layer_of_group[group]] += total;
    }
}
