#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "pricer/files/choice_names.hpp"
#include "pricer/files/report.hpp"
#include "pricer/surface/fit.hpp"

namespace multigrain::pricer {
namespace {

std::string miss_in_words(const Quote& quote) {
  return fmt::format("{:.3f} volatility points at {}", 100 * std::abs(quote.error), quote.name);
}

app::Json model_json(const Asset& asset) {
  if (const auto& model = asset.heston)
    return {{"v0", model->v0},
            {"kappa", model->kappa},
            {"theta", model->theta},
            {"vol_of_vol", model->vol_of_vol},
            {"rho", model->rho}};
  const LocalVol& table = asset.local_vol.value();
  return {{"times", table.times}, {"spots", table.spots}, {"values", table.values}};
}
}  // namespace

std::string fit_summary(const Market& market) {
  std::string text;
  for (const Asset& asset : market.assets) {
    if (!asset.implied) continue;
    text +=
        fmt::format("{}: fitted to {} quotes, ", app::printable(asset.name), asset.implied->quotes.size());
    if (const auto& model = asset.heston)
      text += fmt::format("Heston with v0 {:.4g}, kappa {:.4g}, theta {:.4g}, vol_of_vol {:.4g}, rho {:.4g}",
                          model->v0, model->kappa, model->theta, model->vol_of_vol, model->rho);
    else
      text += fmt::format("a local volatility at {} spots", asset.local_vol.value().spots.size());
    text += fmt::format("\n  largest error from 10 to 90 delta: {}\n",
                        miss_in_words(asset.implied->worst_central()));
  }
  return text.empty() ? text : text + '\n';
}

app::Json fits_json(const Market& market) {
  app::Json fits = app::Json::array();
  for (const Asset& asset : market.assets) {
    if (!asset.implied) continue;
    const ImpliedSurface& surface = *asset.implied;
    app::Json quotes = app::Json::array();
    for (const Quote& quote : surface.quotes)
      quotes.push_back({{"expiry", quote.expiry},
                        {"strike", quote.strike},
                        {"vol", quote.vol},
                        {"fitted_vol", quote.fitted_vol},
                        {"error", quote.error},
                        {"central", quote.central}});
    const std::string& model = fit_names[static_cast<int>(surface.model)];
    fits.push_back({{"asset", asset.name},
                    {"fit", model},
                    {"tolerance", surface.tolerance},
                    {"largest_error", std::abs(surface.worst_central().error)},
                    {"within_tolerance", surface.fits()},
                    {model, model_json(asset)},
                    {"quotes", std::move(quotes)}});
  }
  return fits;
}

app::Words fit_warnings(const Market& market) {
  app::Words warnings;
  for (const Asset& asset : market.assets) {
    if (!asset.implied) continue;
    const ImpliedSurface& surface = *asset.implied;
    const Quote* worst = worst_miss(surface);
    if (worst == nullptr) continue;
    warnings.push_back(fmt::format("asset '{}': the fit misses by {}, where the tolerance is {:g}; {}",
                                   app::printable(asset.name), miss_in_words(*worst), 100 * surface.tolerance,
                                   asset.heston ? R"(set "fit": "local_vol", or raise fit_tolerance)"
                                                : "check the quotes around it, or raise fit_tolerance"));
  }
  return warnings;
}

}  // namespace multigrain::pricer
