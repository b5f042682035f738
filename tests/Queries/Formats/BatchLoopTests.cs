using System.Globalization;
using System.Text.RegularExpressions;

namespace DryadNet.Tests.Formats;

/// <summary>Conditions that run over whole batches, expressions that run once for each dictionary entry, and grouping on codes.</summary>
public sealed class BatchLoopTests(Readings readings) : IClassFixture<Readings>
{
    private static readonly DateOnly NewYear = new(2025, 1, 1);

    [Fact]
    public void Comparisons_KeepTheRowsThatLinqKeeps()
    {
        readings.SameEverywhere(q => q.Where(r => r.Id >= 3 && r.Id < 8990 && r.Large > 0 && r.Day != NewYear).Select(r => r.Id));
        readings.SameEverywhere(q => q.Where(r => !(r.Level < 0) || r.Level == -3).Where(r => r.Level != 0).Select(r => r.Id));
        readings.SameEverywhere(q => q.Where(r => r.Sensor * 200 > r.Id && (r.Grade > 2 || r.Grade == null) && r.Price <= 99.5m));
    }

    [Fact]
    public void ConditionOnNumbers_IsWrittenForVectors_AndTheOtherColumnsAreAskedForAfterIt()
    {
        Contexts.RequireEngine();
        string code = readings.Parquet.Where(r => r.Large > 0).Select(r => r.Page).Explain(ExplainFormat.Code);
        Assert.Contains("Vector.GreaterThan<long>", code, StringComparison.Ordinal);
        Assert.Matches(@"(?s)scan\.Vector<long>.*Condition\d+\(selection.*scan\.Vector<\S*Utf8Text>", code);
    }

    [Fact]
    public void RowsBeforeAConditionThatThrows_ComeFirst()
    {
        // The first null place is after row 5000.
        readings.SameEverywhere(q => q.Where(r => r.Place!.Length == 3).Select(r => r.Id).Take(700));
        readings.SameEverywhere(q => q.Where(r => r.Place!.Length == 3).Select(r => r.Id));
        int firstNull = Array.FindIndex(readings.Rows, row => row.Place is null);
        readings.SameEverywhere(q => q.Where(r => r.Place!.Length >= 0).Select(r => r.Id).Take(firstNull));
        readings.SameEverywhere(q => q.Where(r => r.Id <= firstNull && r.Place!.Length >= 0).Sum(r => 1 / (r.Id - firstNull + 1)));
        readings.SameEverywhere(q => q.Where(r => r.Id <= firstNull && r.Place!.Length >= 0 && 1 / (r.Id - firstNull + 1) < 2).Count());
    }

    [Fact]
    public void EntryThatNoSelectedRowHas_IsNeverEvaluated()
    {
        readings.Same(q => q.Where(r => r.Place == "17").Sum(r => int.Parse(r.Place!, CultureInfo.InvariantCulture)));
        readings.Same(q => q.Where(r => r.Id < 5000 && r.Place!.ToUpperInvariant().EndsWith('O')).Select(r => r.Id));
        readings.Same(q => q.Select(r => r.Id < 5000 ? r.Place!.ToLowerInvariant() : r.Day.ToString("O")));
    }

    [Fact]
    public void GroupsOfCodedColumns_HaveLinqsKeysAndOrder()
    {
        readings.Same(q =>
            q.GroupBy(r => new { r.Place, r.Grade })
                .Select(g => new
                {
                    g.Key,
                    Sum = g.Sum(r => r.Price),
                    Last = g.Last().Id,
                })
        );
        readings.Same(q => q.GroupBy(r => r.Place, StringComparer.OrdinalIgnoreCase).Select(g => new { g.Key, Most = g.Max(r => r.Page) }));
        readings.Same(q => q.Where(r => r.Large > 0).CountBy(r => new { r.Day.Month, Long = r.Place != null && r.Place.Length > 4 }));
        readings.Same(q =>
            q.GroupBy(r => new { r.Sensor, r.Day })
                .Select(g => new
                {
                    g.Key,
                    First = g.First().Id,
                    Rows = g.Count(),
                })
        );
        readings.Same(q => q.GroupBy(r => r.Sensor).Select(g => g.Key > 3 ? g.Sum(r => 100 / (r.Sensor - 2)) : 0));
    }

    [Fact]
    public void JoinsOnCodedColumns_HaveLinqsPairs()
    {
        static IQueryable<KeyValuePair<string, int>> Some(IQueryable<Reading> q) =>
            q.Where(r => r.Id < 20).CountBy(r => r.Place!).Where(count => count.Key != "oslo");
        readings.Same(q => q.Join(Some(q), r => r.Place, count => count.Key, (r, count) => new { r.Page, count.Value }));
        readings.Same(q =>
            q.LeftJoin(Some(q), r => r.Place, count => count.Key, (r, count) => r.Id + count.Value, StringComparer.OrdinalIgnoreCase)
        );
        readings.Same(q => q.Join(q.Where(r => r.Id < 9), r => r.Place, other => other.Place, (r, other) => r.Id * other.Id));
        readings.Same(q => q.Where(r => !q.Any(other => other.Id < 3 && other.Place == r.Place)).Select(r => r.Id));
        Contexts.RequireEngine();
        IQueryable<int> joined = readings.Parquet.Join(
            Some(readings.Parquet),
            r => r.Place,
            count => count.Key,
            (r, count) => r.Id + count.Value
        );
        Assert.Contains("NotePartner", joined.Explain(ExplainFormat.Code), StringComparison.Ordinal);
    }

    [Fact]
    public void DistinctCounts_AreLinqs()
    {
        readings.Same(q =>
            q.GroupBy(r => r.Price % 3)
                .Select(g => new
                {
                    g.Key,
                    Places = g.Select(r => r.Place).Distinct().Count(),
                    Mean = g.Average(r => r.Price),
                    Rows = g.Count(),
                })
        );
        readings.Same(q => q.GroupBy(r => r.Place, r => r.Level).Select(g => new { g.Key, Levels = g.Distinct().LongCount() }));
        readings.Same(q =>
            q.GroupBy(r => r.Day)
                .Select(g => new
                {
                    Grades = g.DistinctBy(r => r.Grade).Count(),
                    Sensors = g.Select(r => r.Sensor).Distinct().Count(),
                    g.Last().Id,
                })
        );
        readings.Same(q =>
            q.GroupBy(r => r.Grade)
                .Select(g => new
                {
                    Places = g.DistinctBy(r => r.Place).Count(),
                    Days = g.DistinctBy(r => r.Day).Count(),
                    Sum = g.Sum(r => r.Large),
                    Cheap = g.Count(r => r.Price < 9),
                })
        );
        readings.Same(q => q.GroupBy(r => r.Price % 3).Sum(g => g.Key.Scale + g.Select(r => r.Day).Distinct().Count()));
        readings.Same(q => q.GroupBy(r => r.Price % 3).Sum(g => g.Select(r => r.Day).Distinct().Count()));
        readings.Same(q => q.Where(r => r.Id < 50).Select(r => q.Where(o => o.Sensor == r.Id).Select(o => o.Day).Distinct().Count()));
    }

    [Fact]
    public void DistinctCount_HoldsNoGroupWhole()
    {
        Contexts.RequireEngine();
        string plan = readings.Parquet.GroupBy(r => r.Place).Select(g => g.Select(r => r.Large).Distinct().Count() + g.Count()).Explain();
        Assert.Contains("by [Place, Large]", plan, StringComparison.Ordinal);
        Assert.DoesNotContain("whole groups", plan, StringComparison.Ordinal);
    }

    [Fact]
    public void ExtremeElement_IsTheFirstOfItsKey()
    {
        readings.Same(q => q.MinBy(r => r.Place, StringComparer.Ordinal));
        readings.Same(q => q.Where(r => r.Grade == null).MaxBy(r => r.Grade));
        readings.Same(q => q.GroupBy(r => r.Place).Select(g => new[] { g.MinBy(r => r.Level), g.MaxBy(r => r.Grade) }));
    }

    [Fact]
    public void ValueAtARank_IsLinqs_WithNaNAndBothZeros()
    {
        readings.Same(q => q.GroupBy(r => r.Id % 700).Select(g => 1 / g.Select(r => r.Level).Order().ElementAt(g.Count() / 2)));
        readings.Same(q => q.GroupBy(r => r.Sensor).Select(g => g.Select(r => r.Large).OrderBy(value => value).ElementAt(g.Key * 3)));
        readings.Same(q => q.GroupBy(r => r.Sensor).Select(g => g.Select(r => r.Id).Order().ElementAt(g.Count())));
    }

    [Fact]
    public void SearchesInText_AreLinqs()
    {
        var digits = new Regex(@"/\d{3}/");
        readings.Same(q =>
            q.Select(r => new
            {
                A = r.Page.EndsWith("slo"),
                B = r.Page.StartsWith("PAGE/1", StringComparison.OrdinalIgnoreCase),
                C = r.Page.Contains("A\u030Are", StringComparison.InvariantCulture),
                D = Regex.IsMatch(r.Page, "1.*OSLO$", RegexOptions.IgnoreCase),
                E = digits.IsMatch(r.Page),
                F = Regex.Replace(r.Page, @"^page/(\d).*$", "$1"),
                G = Regex.Match(r.Page, @"\d+").Value,
            })
        );
        readings.Same(q => q.Count(r => Regex.IsMatch(r.Place!, "o")));
        string[] starts = ["x\ud83d", "Os", "År"];
        readings.Same(q => q.Where(r => r.Place != null).Count(r => starts.Contains(r.Place!.Substring(0, 2))));
        readings.Same(q => q.Count(r => r.Place!.EndsWith("lo")));
        string unclosed = "(";
        readings.Same(q => q.Count(r => r.Id < 0 && Regex.IsMatch(r.Page, unclosed)));
        readings.Same(q => q.Count(r => Regex.IsMatch(r.Page, unclosed)));
    }

    [Fact]
    public void PatternThatIsUsedOften_MatchesAsBefore() =>
        Linq.Same(Enumerable.Range(0, 90_000), q => q.Count(i => Regex.IsMatch(i.ToString(CultureInfo.InvariantCulture), "1.*7$")));

    [Fact]
    public void SubqueryThatMayThrow_FiltersTheScan_UnlessItHasFailed()
    {
        static IQueryable<int> Matching(IQueryable<Reading> q, int zeroAt, int below)
        {
            IQueryable<int> some = q.Where(r => r.Sensor == 3 && 1 / (r.Id - zeroAt) < 2).Select(r => r.Id);
            return q.Where(r => r.Id < below && some.Contains(r.Id)).Select(r => r.Id);
        }

        int last = readings.Rows.Last(row => row.Sensor == 3).Id;
        readings.Same(q => Matching(q, -1, 9001));
        readings.Same(q => Matching(q, last, 9001));
        Contexts.RequireEngine();
        Assert.Contains("by the gathered keys", Matching(readings.Parquet, -1, 9001).Explain(), StringComparison.Ordinal);
    }
}
