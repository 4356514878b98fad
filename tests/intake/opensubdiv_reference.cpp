// Reads meshes from standard input and prints OpenSubdiv's limit surface of each, as a line of numbers:
// for every corner of every refined face that is not a hole, its position and its face-varying value.
#include <opensubdiv/far/primvarRefiner.h>
#include <opensubdiv/far/topologyDescriptor.h>

#include <iostream>
#include <memory>
#include <vector>

using namespace OpenSubdiv;

struct Value {
    float parts[3];
    void Clear() { parts[0] = parts[1] = parts[2] = 0; }
    void AddWithWeight(const Value& other, float weight) {
        for (int i = 0; i < 3; ++i) parts[i] += weight * other.parts[i];
    }
};

std::istream& operator>>(std::istream& in, Value& value) {
    return in >> value.parts[0] >> value.parts[1] >> value.parts[2];
}

std::ostream& operator<<(std::ostream& out, const Value& value) {
    return out << value.parts[0] << ' ' << value.parts[1] << ' ' << value.parts[2] << ' ';
}

template <class T> std::vector<T> ReadList() {
    size_t size;
    std::cin >> size;
    std::vector<T> list(size);
    for (T& item : list) std::cin >> item;
    return list;
}

int main() {
    int scheme, boundary, faceVarying, triangleRule, level;
    while (std::cin >> scheme >> boundary >> faceVarying >> triangleRule >> level) {
        auto points = ReadList<Value>(), values = ReadList<Value>();
        auto counts = ReadList<int>(), indices = ReadList<int>(), valueIndices = ReadList<int>();
        auto holes = ReadList<int>(), creases = ReadList<int>(), corners = ReadList<int>();
        auto creaseSharpness = ReadList<float>(), cornerSharpness = ReadList<float>();

        Far::TopologyDescriptor::FVarChannel channel;
        channel.numValues = values.size();
        channel.valueIndices = valueIndices.data();
        Far::TopologyDescriptor mesh;
        mesh.numVertices = points.size();
        mesh.numFaces = counts.size();
        mesh.numVertsPerFace = counts.data();
        mesh.vertIndicesPerFace = indices.data();
        mesh.numHoles = holes.size();
        mesh.holeIndices = holes.data();
        mesh.numCreases = creaseSharpness.size();
        mesh.creaseVertexIndexPairs = creases.data();
        mesh.creaseWeights = creaseSharpness.data();
        mesh.numCorners = corners.size();
        mesh.cornerVertexIndices = corners.data();
        mesh.cornerWeights = cornerSharpness.data();
        mesh.numFVarChannels = 1;
        mesh.fvarChannels = &channel;

        Sdc::Options options;
        options.SetVtxBoundaryInterpolation(Sdc::Options::VtxBoundaryInterpolation(boundary));
        options.SetFVarLinearInterpolation(Sdc::Options::FVarLinearInterpolation(faceVarying));
        options.SetTriangleSubdivision(Sdc::Options::TriangleSubdivision(triangleRule));
        using Factory = Far::TopologyRefinerFactory<Far::TopologyDescriptor>;
        std::unique_ptr<Far::TopologyRefiner> refiner(Factory::Create(mesh, {Sdc::SchemeType(scheme), options}));
        Far::TopologyRefiner::UniformOptions uniform(level);
        uniform.fullTopologyInLastLevel = true;
        refiner->RefineUniform(uniform);

        Far::PrimvarRefiner interpolator(*refiner);
        for (int step = 1; step <= level + 1; ++step) {
            const Far::TopologyLevel& target = refiner->GetLevel(std::min(step, level));
            std::vector<Value> nextPoints(target.GetNumVertices()), nextValues(target.GetNumFVarValues());
            if (step <= level) {
                interpolator.Interpolate(step, points, nextPoints);
                interpolator.InterpolateFaceVarying(step, values, nextValues);
            } else {
                interpolator.Limit(points, nextPoints);
                interpolator.LimitFaceVarying(values, nextValues);
            }
            points = nextPoints;
            values = nextValues;
        }
        const Far::TopologyLevel& last = refiner->GetLevel(level);
        for (int face = 0; face < last.GetNumFaces(); ++face) {
            for (int corner = 0; corner < last.GetFaceVertices(face).size() && !last.IsFaceHole(face); ++corner) {
                std::cout << points[last.GetFaceVertices(face)[corner]] << values[last.GetFaceFVarValues(face)[corner]];
            }
        }
        std::cout << std::endl;
    }
}
