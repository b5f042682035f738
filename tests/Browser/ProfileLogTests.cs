using DryadNet.Jobs;
using DryadNet.Monitoring;
using DryadNet.Recording;

namespace DryadNet.Browser.Tests;

/// <summary>The profile that is computed from stored logs.</summary>
public sealed class ProfileLogTests
{
    [Fact]
    public void Samples_DivideTheTimeOfTheAttempts_WithoutTheirWaiting()
    {
        var profile = new JobProfile(Read("events-v1-profile.jsonl"));

        Assert.Equal(
            [
                "list: ReadParquet(/data/sales/)|10%|200 ms|||||",
                "read columns [Amount]: ReadParquet(/data/sales/)|10%|200 ms||1,200|1,000||",
                "filter: Where(x => Check(x.Amount))|75%|1.5 s|1,200|30|330||",
                "return to the client|2%|50 ms|30|30||4 KB|64 B",
                "set up and JIT-compile|2%|50 ms|||||",
            ],
            profile.Operators.Select(line => string.Join('|', [line.Text(), .. line.Cells()]))
        );
        Assert.Equal("skipped 3 files, 2 row groups, 1,100 rows", profile.Operators[1].Remark());
    }

    [Fact]
    public void Diagnosis_NamesTheDominantOperator_AndTheTimeSpentCompiling() =>
        Assert.Equal(
            ["Where(x => Check(x.Amount)) takes 75% of the time", "Compiling took 78% of the time"],
            Diagnosis.Of(Read("events-v1-profile.jsonl")).Select(finding => finding.Title)
        );

    [Fact]
    public void Diagnosis_IsSilentAboutCodeFromTheCache() =>
        Assert.DoesNotContain(
            Diagnosis.Of(Read("events-v1-profile.jsonl", log => log.Replace("\"00:00:04\"", "\"00:00:00.005\""))),
            finding => finding.Kind == FindingKind.Compiling
        );

    [Theory]
    [InlineData("Failed")]
    [InlineData("Canceled")]
    public void Diagnosis_DoesNotBlameCompiling_IfTheJobWasCutShort(string state) =>
        Assert.DoesNotContain(
            Diagnosis.Of(Read("events-v1-profile.jsonl", log => log.Replace("\"state\":\"Succeeded\"", $"\"state\":\"{state}\""))),
            finding => finding.Kind == FindingKind.Compiling
        );

    [Theory]
    [InlineData("events-v1.jsonl")]
    [InlineData("events-v1-released.jsonl")]
    public void LogOfTheFirstRelease_OpensOnEveryPage_WithOperatorsButNoFigures(string fixture)
    {
        RecordedJob job = Read(fixture);
        var profile = new JobProfile(job);

        Assert.False(profile.HasFigures);
        Assert.Equal(job.Stages.Sum(stage => stage.Plan.Steps.Length), profile.Operators.Length);
        Assert.All(profile.Operators, line => Assert.Equal("", string.Concat(line.Cells())));
        string code = System.Net.WebUtility.HtmlEncode(profile.Operators.First(line => line.Operator is not null).Operator);
        Assert.Contains(code, new PlanView(job, Diagnosis.Of(job)).Render().ToString());
        Assert.Contains(code, string.Concat(job.Stages.Select(stage => ProfileTable.OfStage(stage, profile))));
    }

    private static RecordedJob Read(string fixture, Func<string, string> change = null)
    {
        string text = File.ReadAllText(Path.Combine(TestEnvironment.RepositoryRoot, "tests", "Browser", "Fixtures", fixture));
        return RecordedJob.Read(new StoredLog(System.Text.Encoding.UTF8.GetBytes(change?.Invoke(text) ?? text), IsBeingWritten: false));
    }
}
