// Data sources that read the stage only when asked, so that other renderers pay nothing for them.

#pragma once

#include <pxr/imaging/hd/dataSource.h>

#include <functional>

PXR_NAMESPACE_OPEN_SCOPE

class HdSkinnyLiveDataSource final : public HdSampledDataSource {
public:
    HD_DECLARE_DATASOURCE(HdSkinnyLiveDataSource);

    VtValue GetValue(Time) override { return _read(); }
    bool GetContributingSampleTimesForInterval(Time, Time, std::vector<Time>*) override { return false; }

private:
    explicit HdSkinnyLiveDataSource(std::function<VtValue()> read) : _read(std::move(read)) {}

    std::function<VtValue()> const _read;
};

/// It may answer to more names than it lists.
class HdSkinnyLiveContainer final : public HdContainerDataSource {
public:
    HD_DECLARE_DATASOURCE(HdSkinnyLiveContainer);

    TfTokenVector GetNames() override { return _names; }
    HdDataSourceBaseHandle Get(TfToken const& name) override { return _get(name); }

private:
    HdSkinnyLiveContainer(TfTokenVector names, std::function<HdDataSourceBaseHandle(TfToken const&)> get)
        : _names(std::move(names)), _get(std::move(get)) {}

    TfTokenVector const _names;
    std::function<HdDataSourceBaseHandle(TfToken const&)> const _get;
};

PXR_NAMESPACE_CLOSE_SCOPE
