// Mikkelsen 2022, "Practical Real-Time Hex-Tiling". The constants are MaterialX's, so that its pattern comes out.

static const float HEXAGONS_PER_UNIT = 3.46410162; // 2 sqrt(3)
static const float ROW_HEIGHT = 0.866025404;

// Hoskins's hash without sines.
float2 random_of(float2 hexagon)
{
    float3 mixed = frac((hexagon.xyx + 0.12345) * float3(0.1031, 0.1030, 0.0973));
    mixed += dot(mixed, mixed.yzx + 33.33);
    return frac((mixed.xx + mixed.yz) * mixed.zy);
}

// For one of the three hexagons around `uv`: where to read its image, its weight, and its turn in degrees. Each
// hexagon draws its turn, scale and offset from between the ends given.
float4 place_hexagon(float2 uv, float2 degrees, float2 scales, float2 offsets, uint corner)
{
    float2 skewed = HEXAGONS_PER_UNIT * float2(uv.x - 0.5 * uv.y / ROW_HEIGHT, uv.y / ROW_HEIGHT);
    float2 within = frac(skewed);
    float upper = within.x + within.y >= 1 ? 1 : 0;
    float2 hexagon = floor(skewed) + abs(float2(corner == 2 ? 1 : 0, corner == 1 ? 1 : 0) - upper);
    float weight = abs(corner == 0 ? 1 - within.x - within.y : upper - (corner == 1 ? within.y : within.x));

    float2 centre = float2(hexagon.x + 0.5 * hexagon.y, ROW_HEIGHT * hexagon.y) / HEXAGONS_PER_UNIT;
    float2 random = random_of(hexagon);
    float turn = lerp(degrees.x, degrees.y, random.x);
    float cosine = cos(radians(turn)), sine = sin(radians(turn));
    float2 turned = mul(float2x2(cosine, -sine, sine, cosine), uv - centre);
    float2 placed = centre + turned / lerp(scales.x, scales.y, random.y) + lerp(offsets.x, offsets.y, random);
    return float4(placed, pow(weight, 7), turn);
}

// Schlick 1994, "Fast Alternatives to Perlin's Bias and Gain Functions". A gain of 0.5 changes nothing.
float schlick_gain(float x, float gain)
{
    float bend = (1 / clamp(gain, 0.001, 0.999) - 2) * (1 - 2 * x);
    return x < 0.5 ? x / (bend + 1) : (bend - x) / (bend - 1);
}
