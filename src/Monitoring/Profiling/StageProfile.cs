using DryadNet.Jobs;
using DryadNet.Recording;

namespace DryadNet.Monitoring;

/// <summary>
/// Adds up the profiles of a stage's attempts. Only one successful attempt of each vertex counts, so retries and copies change no figure.
/// The time that the attempts really took is divided among the operators in the proportion of their samples.
/// </summary>
internal sealed class StageProfile
{
    public const string SetupAction = "set up and JIT-compile";

    private const double MicrosecondsInSecond = 1e6;

    private readonly RecordedStage _stage;
    private readonly RecordedAttempt[] _winners;
    private readonly ILookup<int, SiteFigures> _sites;
    private readonly double _elapsedSeconds;
    private readonly long _sampled;

    public StageProfile(RecordedStage stage)
    {
        (_stage, _winners) = (stage, ProfiledWinners(stage));
        _sites = _winners.SelectMany(attempt => attempt.End!.Profile!.Sites).ToLookup(site => site.Site);
        _elapsedSeconds = _winners.Sum(attempt => attempt.End!.Profile!.Microseconds) / MicrosecondsInSecond;
        _sampled = _sites.SelectMany(sites => sites).Sum(site => site.Microseconds);
    }

    /// <summary>The time of its attempts, without that in which they waited.</summary>
    public double Seconds => Math.Max(_elapsedSeconds - (SecondsAt(_sites[SiteFigures.Waiting]) ?? 0), 0);

    public double JitSeconds => _winners.Sum(attempt => attempt.End!.Profile!.JitMicroseconds) / MicrosecondsInSecond;

    /// <summary>Its operators, each after its inputs. They have no share yet, since that depends on the other stages.</summary>
    public IEnumerable<OperatorProfile> Operators()
    {
        if (_stage.Plan.Operators is { } planned)
        {
            double? setup = SecondsAt(_sites[SiteFigures.Setup]);
            return planned.Select(Measure).Concat(setup > 0 ? [new(_stage.Label, null, SetupAction) { Seconds = setup }] : []);
        }

        // A stage that lists, commits or merges partial aggregates does one thing, which has all its time.
        IEnumerable<PlanStep> steps = _stage.Plan.Steps.Select(PlanStep.Parse);
        return _winners.Length == 0
            ? steps.Select(step => new OperatorProfile(_stage.Label, step.Code, step.Action) { EstimatedRows = step.EstimatedRows })
            : steps
                .DefaultIfEmpty(new PlanStep("merge partial aggregates", null))
                .Take(1)
                .Select(step =>
                    WithMemory(new(_stage.Label, step.Code, step.Action) { Seconds = Seconds }, [.. _sites.SelectMany(sites => sites)])
                );
    }

    private static RecordedAttempt[] ProfiledWinners(RecordedStage stage) =>
        [.. stage.Winners.Where(attempt => attempt.End!.Profile is not null)];

    private static OperatorProfile WithMemory(OperatorProfile profile, SiteFigures[] sites) =>
        profile with
        {
            PeakBytes = sites.Select(site => site.PeakBytes).DefaultIfEmpty().Max(),
            SpilledBytes = sites.Sum(site => site.SpilledBytes),
        };

    private static long CountOf(RecordedAttempt attempt, int counter) => attempt.End!.Profile!.Rows.ElementAtOrDefault(counter);

    private OperatorProfile Measure(PlannedOperator planned)
    {
        var profile = new OperatorProfile(_stage.Label, planned.Code, planned.Action)
        {
            Kind = planned.Kind,
            EstimatedRows = planned.EstimatedRows,
        };
        if (_winners.Length == 0)
        {
            return profile;
        }

        SiteFigures[] sites = [.. planned.Sites.SelectMany(site => _sites[site])];
        return WithMemory(profile, sites) with
        {
            RowsIn = Array.ConvertAll(planned.RowsIn, Rows),
            RowsOut = planned.RowsOut is int counter ? Rows(counter) : null,
            PairsTested = planned.Pairs is int pairs ? Rows(pairs) : null,
            Seconds = SecondsAt(sites),
            Skipped = planned is { Kind: OperatorKind.Scan, RowsOut: not null }
                ? sites.Concat(SitesOfListing(planned)).Aggregate(default(SkippedData), (sum, site) => sum + site.Skipped)
                : null,
        };
    }

    private double? SecondsAt(IEnumerable<SiteFigures> sites) =>
        _sampled > 0 ? _elapsedSeconds * sites.Sum(site => site.Microseconds) / _sampled : null;

    /// <summary>An input that all vertices share, such as a broadcast one, counts once, whichever of them read it for the others.</summary>
    private long Rows(int counter) =>
        Array.Find(_stage.Plan.Operators!, planned => planned.RowsOut == counter) is { Kind: not OperatorKind.Scan } reader
        && InputOf(reader) is { IsWhole: true } whole
            ? Math.Max(whole.Rows, _winners.Max(attempt => CountOf(attempt, counter)))
            : _winners.Sum(attempt => CountOf(attempt, counter));

    private InputSummary? InputOf(PlannedOperator reader) =>
        reader.Input is int input ? _winners[0].Start.Inputs.ElementAtOrDefault(input) : null;

    /// <summary>Most files and row groups are ruled out before the scan, by the stage that lists its source.</summary>
    private IEnumerable<SiteFigures> SitesOfListing(PlannedOperator scan) =>
        _stage
            .Producers.Where(producer => producer.Label == InputOf(scan)?.From)
            .Take(1)
            .SelectMany(ProfiledWinners)
            .SelectMany(attempt => attempt.End!.Profile!.Sites);
}
