// Files of implied volatilities, as desks save them.
#include "quoted_markets.hpp"
#include "support/scratch.hpp"

namespace multigrain::pricer {
namespace {

struct QuoteFile {
  std::string text;
  std::string keys = {};
  std::string spot = "2000";
};

std::string market_reading(const QuoteFile& file, const test::Scratch& scratch) {
  return market_with("'spot': " + file.spot + ", 'implied_vol': {'file': '" +
                         scratch.write("vols.csv", file.text) + "'" +
                         (file.keys.empty() ? "" : ", " + file.keys) + "}",
                     "0.04");
}

/// Expiry, strike and volatility of each.
void expect_quotes(const QuoteFile& file, const std::vector<std::array<double, 3>>& expected) {
  SCOPED_TRACE(file.text);
  const test::Scratch scratch;
  std::vector<Quote> quotes;
  ASSERT_NO_THROW(quotes = market_from(market_reading(file, scratch)).assets[0].implied.value().quotes);
  ASSERT_EQ(quotes.size(), expected.size());
  for (std::size_t q = 0; q < quotes.size(); ++q) {
    EXPECT_NEAR(quotes[q].expiry, expected[q][0], 1e-12);
    EXPECT_NEAR(quotes[q].strike, expected[q][1], 1e-9);
    EXPECT_NEAR(quotes[q].vol, expected[q][2], 1e-12);
  }
}

const std::vector<std::array<double, 3>> five_quotes{
    {0.25, 1800, 0.245}, {0.25, 2000, 0.2}, {1, 1800, 0.23}, {1, 2000, 0.21}, {1, 2200, 0.195}};

TEST(QuoteFile, AMatrixIsReadEitherWayRound) {
  for (const QuoteFile& file : std::vector<QuoteFile>{
           {",1800,2000,2200\n0.25,0.245,0.2,\n1,0.23,0.21,0.195\n"},
           {"Strike,0.25,1\n2200,,0.195\n2000,0.2,0.21\n1800,0.245,0.23\n"},
           {"Index vols\nSpot,2000\n\nTenor,90%,100%,110%\n3M,24.5%,20%,#N/A\n1Y,23%,21%,19.5%\nSource: "
            "desk\n"},
           {"K;3 months;12m\r\n1.800;24,5;23\r\n2.000;20;21\r\n2.200;-;19,5\r\n"},
           {"Moneyness\t3M\t1Y\n0.9\t24.5\t23\nATM\t20\t21\n1.1\tn/a\t19.5\n"},
           {"Strikes in % of spot\n,,90,100,110\n,3M,0.245,0.2\n,1Y,0.23,0.21,0.195\n"},
           {"Expiry,Forward,\"1,800\",\"2,000\",\"2,200\",Note\n3M,2020.1,24.5,20,,thin\n1Y,2081.6,23,21,19."
            "5\n"},
           {"expiry (months) \\ strike (%),90,100,110\n3,24.5,20\n12,23,21,19.5\n"},
           {"\"1800\",\"2000\",\"2200\"\n\"3M\",0.245,0.2,NA\n\"1Y\",0.23,0.21,0.195\n"},
           {"Tenor,ImpFwd,90%,100%,110%\n3M,2020.1,24.5,20\n1Y,2081.6,23,21,19.5\n"},
           {"SX5E 2027,1800,2000,2200\n3M,24.5,20\n1Y,23,21,19.5\n"},
           {"110%,100%,90%,Tenor\n,20,24.5,3M\n19.5,21,23,1Y\n"},
           {"0,1800,2000,2200\n0.25,0.245,0.2,nan\n1,0.23,0.21,0.195\n"},
           {"x 90 100 110\n3 24.5 20\n12 23 21 19.5\n",
            "'separator': ' ', 'rows': 'expiries', 'strike_unit': 'percent_of_spot', 'expiry_unit': "
            "'months'"}})
    expect_quotes(file, five_quotes);
}

TEST(QuoteFile, ALongTableIsReadByItsHeadings) {
  for (const QuoteFile& file : std::vector<QuoteFile>{
           {"expiry,strike,vol\n1,2200,0.195\n0.25,1800,0.245\n0.25,2000,0.2\n0.25,2200,\n1,1800,0.23\n1,"
            "2000,0.21\n"},
           {",Implied Vol (%),Strike (% of "
            "spot),Tenor\n0,24.5,90,3M\n1,20,100,3M\n2,23,90,1Y\n3,21,100,1Y\n4,19.5,110,1Y\n"},
           {"T,Delta,K,iv\n3M,.8,1800,24.5\n3M,.5,2000,20\n1Y,.7,1800,23\n1Y,.6,2000,21\n1Y,.4,2200,19.5\n"},
           {"# T,K,iv\n0.25,1800,0.245\n0.25,2000,0.2\n1,1800,0.23\n1,2000,0.21\n1,2200,0.195\n"},
           {"Maturity;Strike;Volatility\nmonths;%;%\n3;90;24,5\n3;100;20\n12;90;23\n12;100;21\n12;110;19,"
            "5\n"},
           {"Ticker,Type,Expiry,Strike,Bid vol,Mid "
            "vol\nB,C,3M,50,40,41\nA,P,3M,1800,24,24.5\nA,P,3M,2000,19,20\n"
            "A,C,3M,2000,19,20\nA,P,1Y,1800,22,23\nA,P,1Y,2000,20,21\nA,C,1Y,2200,19,19.5\n",
            "'vol_column': 'mid vol'"}})
    expect_quotes(file, five_quotes);
}

TEST(QuoteFile, TenorsAndDatesBecomeYears) {
  expect_quotes(
      {"Expiry,2000\nON,20%\n2W,20%\n2027-03-19,20%\n17-Dec-27,20%\n1Y6M,20%\n", "'today': '2027-01-04'"},
      {{1 / 365.0, 2000, 0.2},
       {14 / 365.0, 2000, 0.2},
       {74 / 365.0, 2000, 0.2},
       {347 / 365.0, 2000, 0.2},
       {1.5, 2000, 0.2}});
  for (const std::string date :
       {"20270319", "19.03.2027", "19MAR27", "\"Mar 19, 2027\"", "2027/03/19 00:00:00"})
    expect_quotes({"expiry,strike,vol\n" + date + ",2000,0.2\n", "'today': '2027-01-04'"},
                  {{74 / 365.0, 2000, 0.2}});
}

TEST(QuoteFile, ATickerMayDifferFromTheAssetsNameUnlessItIsAnotherAssets) {
  const std::string one = "ticker,expiry,strike,vol\nSPX,3M,2000,19\n";
  expect_quotes({one}, {{0.25, 2000, 0.19}});
  expect_quotes({one + "NDX,3M,2000,24\n", "'ticker': 'ndx'"}, {{0.25, 2000, 0.24}});
  const test::Scratch scratch;
  std::string market = market_reading({one}, scratch);
  market.insert(market.size() - 1, ", {'name': 'spx', 'spot': 2000, 'vol': 0.2}");
  EXPECT_THAT(why_refused(market), testing::HasSubstr("and 'A' in some"));
}

TEST(QuoteFile, StrikesMayBeOfTheForward) {
  expect_quotes({"Strikes in % of forward\n,90%,ATM\n6M,22,20\n"},
                {{0.5, 1800 * std::exp(0.02), 0.22}, {0.5, 2000 * std::exp(0.02), 0.2}});
}

TEST(QuoteFile, ACornerOrAKeySettlesAxesThatLookAlike) {
  const std::vector<std::array<double, 3>> quotes{
      {0.75, 1.1, 0.08}, {0.75, 1.2, 0.09}, {1, 1.1, 0.085}, {1, 1.2, 0.088}};
  expect_quotes({"expiry\\strike,1.1,1.2\n0.75,0.08,0.09\n1,0.085,0.088\n", "", "1.1"}, quotes);
  expect_quotes({",0.75,1\n1.1,8,8.5\n1.2,9,8.8\n", "'rows': 'strikes', 'vol_unit': 'percent'", "1.1"},
                quotes);
}

TEST(QuoteFile, WhatIsAmbiguousOrWrongIsRefusedWithItsCause) {
  const std::vector<std::pair<QuoteFile, std::string>> cases{
      {{",1.1,1.2\n0.75,0.08,0.09\n1,0.085,0.088\n", "", "1.1"}, R"("rows": "expiries")"},
      {{",1800,2000\n3M,8,7.5\n"},
       "vols.csv:2: column 2: the volatility 8 may be in percent or not; set vol_unit"},
      {{",1800,2000\n3M,0.22,20\n"}, "set vol_unit"},
      {{",1800,2000\n30,22,20\n90,22,20\n"}, "the expiry 90 has no unit; set expiry_unit"},
      {{",90,100,110\n3M,22,20,19\n"}, "set strike_unit"},
      {{",1800,2000\n2027-03-19,22,20\n"}, R"("today")"},
      {{",1800,2000\n03/04/2027,22,20\n"}, "expected an expiry such as"},
      {{",1800,2000\n2026-03-19,22,20\n", "'today': '2027-01-04'"}, "years from today"},
      {{"Tenor,25P,ATM,25C\n3M,22,20,21\n"}, "deltas are not read"},
      {{"expiry,delta,vol\n3M,25,22\n3M,50,20\n"}, "not read as deltas"},
      {{"expiry,strike,bid vol,ask vol\n3M,2000,19,21\n"}, "name one in vol_column"},
      {{"expiry,strike,vol\n3M,2000,19\n0.25,2000,21\n"}, "stands twice, as 19% and 21%"},
      {{"expiry,strike,vol\n1M,2000,19\n0.083333,2100,19\n"}, "write their expiry in one way"},
      {{"name,expiry,strike,vol\nB,3M,2000,19\nC,3M,2000,21\n"}, "and 'A' in some"},
      {{"0.25,1800,0.245\n0.25,2000,0.2\n"}, "expected headings"},
      {{"Tenor,K=18,K=20,K=22\n3M,22,20,19\n1Y,21,20,19\n", "", "20"}, "expected headings above this row"},
      {{",1800,2000\n3M,22,0\n"}, "leave a missing quote empty"},
      {{",1800,2000\n3M,22,2O\n"}, "vols.csv:2: column 3: expected a number, not '2O'"},
      {{",1800,2000\n3M,22%,0%\n"}, "leave a missing quote empty"},
      {{",1800,2000,x\n3M,22,20,19\n"}, "vols.csv:1: column 4: 'x' is no expiry or strike"},
      {{",1800,2000\n3M,22,20,19\n"}, "no heading above it"}};
  for (const auto& [file, cause] : cases) {
    const test::Scratch scratch;
    EXPECT_THAT(why_refused(market_reading(file, scratch)), testing::HasSubstr(cause)) << file.text;
  }
}

}  // namespace
}  // namespace multigrain::pricer
