#include "python.h"

#include <pxr/base/tf/pyInterpreter.h>
#include <pxr/base/tf/pyLock.h>
#include <pxr/base/tf/pyUtils.h>
#include <pxr/base/vt/dictionary.h>
#include <pxr/usd/sdf/path.h>

#include <pybind11/pybind11.h>

#include <string_view>
#include <unordered_map>

PXR_NAMESPACE_OPEN_SCOPE

namespace py = pybind11;

struct HdSkinnyPython::Delegate {
    py::object object;
    py::object collectorPaused;
};

/// A batch names the same few fields and tokens for every prim. Each is made once.
using Texts = std::unordered_map<std::string_view, py::object>;

/// One value that Python cannot hold, such as text that is not UTF-8, must not cost the whole batch.
template <typename T>
static py::object Wrapped(T const& value) {
    return py::reinterpret_borrow<py::object>(TfPyObject(value, /* complainOnFailure = */ false).ptr());
}

static py::object const& ToPython(std::string const& text, Texts* texts) {
    py::object& known = (*texts)[text];
    if (!known) {
        known = Wrapped(text);
    }
    return known;
}

/// Tokens and paths become `str`. USD's own bindings wrap the rest, and share an array's memory.
static py::object ToPython(VtValue const& value, Texts* texts) {
    if (value.IsEmpty()) {
        return py::none();
    }
    if (value.IsHolding<TfToken>()) {
        return ToPython(value.UncheckedGet<TfToken>().GetString(), texts);
    }
    if (value.IsHolding<SdfPath>()) {
        return ToPython(value.UncheckedGet<SdfPath>().GetString(), texts);
    }
    if (value.IsHolding<float>()) {
        return py::float_(value.UncheckedGet<float>());
    }
    if (value.IsHolding<std::vector<VtValue>>()) {
        auto const& elements = value.UncheckedGet<std::vector<VtValue>>();
        py::tuple tuple(elements.size());
        for (size_t i = 0; i < elements.size(); ++i) {
            tuple[i] = ToPython(elements[i], texts);
        }
        return tuple;
    }
    if (value.IsHolding<VtDictionary>()) {
        py::dict dict;
        for (auto const& [name, entry] : value.UncheckedGet<VtDictionary>()) {
            dict[ToPython(name, texts)] = ToPython(entry, texts);
        }
        return dict;
    }
    return Wrapped(value);
}

static VtValue FromPython(py::handle object) {
    if (py::isinstance<py::bool_>(object)) {
        return VtValue(object.cast<bool>());
    }
    if (py::isinstance<py::int_>(object)) {
        int64_t const number = object.cast<int64_t>();
        return number == int(number) ? VtValue(int(number)) : VtValue(number);
    }
    if (py::isinstance<py::float_>(object)) {
        return VtValue(object.cast<float>());
    }
    if (py::isinstance<py::str>(object)) {
        return VtValue(object.cast<std::string>());
    }
    if (py::isinstance<py::dict>(object)) {
        VtDictionary entries;
        for (auto const& [name, entry] : object.cast<py::dict>()) {
            entries[name.cast<std::string>()] = FromPython(entry);
        }
        return VtValue::Take(entries);
    }
    return VtValue();
}

static HdFormat GetFormat(py::buffer_info const& image) {
    HdFormat const component = image.format == "f"   ? HdFormatFloat32
                               : image.format == "e" ? HdFormatFloat16
                               : image.format == "i" ? HdFormatInt32
                                                     : HdFormatInvalid;
    if (component == HdFormatInvalid || image.ndim != 3 || image.shape[2] < 1 || image.shape[2] > 4) {
        throw std::invalid_argument("an image must be (height, width, 1 to 4) of float32, float16 or int32");
    }
    return HdFormat(component + image.shape[2] - 1);
}

/// Runs `body` with the GIL, and returns whether it got to its end.
template <typename Body>
static bool Guarded(Body const& body) {
    if (!Py_IsInitialized()) {
        return false;
    }
    TfPyLock const lock;
    try {
        body();
        return true;
    } catch (py::error_already_set const& error) {
        if (error.matches(PyExc_KeyboardInterrupt)) {
            TF_RUNTIME_ERROR("Skinny was interrupted");
            return false;
        }
        // A SkinnyError is written for users. Anything else is a fault in Skinny, and needs its traceback.
        bool const explained = std::string(py::str(error.type().attr("__name__"))) == "SkinnyError";
        TF_RUNTIME_ERROR("Skinny: %s",
                         explained
                             ? std::string(py::bytes(py::str(error.value()).attr("encode")("utf-8", "replace"))).c_str()
                             : error.what());
    } catch (std::exception const& error) {
        TF_RUNTIME_ERROR("Skinny: %s", error.what());
    }
    return false;
}

HdSkinnyPython::HdSkinnyPython() {
    TfPyInitialize();
    Guarded([&] {
        _delegate = std::make_unique<Delegate>(
            Delegate{py::module_::import("skinny_core.delegate").attr("Delegate")(),
                     py::module_::import("skinny_core.scene.collector").attr("collector_paused")});
    });
}

HdSkinnyPython::~HdSkinnyPython() {
    Call("close");
    if (!Guarded([&] { _delegate.reset(); })) {
        _delegate.release(); // Python is gone, and the object with it.
    }
}

std::optional<VtValue> HdSkinnyPython::Call(char const* method, std::vector<VtValue> const& arguments) const {
    std::optional<VtValue> result;
    if (_delegate) {
        Guarded([&] {
            py::cpp_function const convert([&] {
                Texts texts;
                return ToPython(VtValue(arguments), &texts);
            });
            py::object const values = _delegate->collectorPaused()(convert)();
            result = FromPython(_delegate->object.attr(method)(*values));
        });
    }
    return result;
}

bool HdSkinnyPython::WithImage(TfToken const& aov, std::function<void(HdSkinnyImage const&)> const& use) const {
    return _delegate && Guarded([&] {
               py::object const array = _delegate->object.attr("image")(aov.GetString());
               if (!array.is_none()) {
                   py::buffer_info const image = array.cast<py::buffer>().request();
                   use({image.ptr, GetFormat(image), int(image.shape[1]), int(image.shape[0])});
               }
           });
}

PXR_NAMESPACE_CLOSE_SCOPE
