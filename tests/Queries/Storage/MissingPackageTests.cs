namespace DryadNet.Tests.Storage;

/// <summary>This project does not reference DryadNet.Azure.</summary>
public sealed class MissingPackageTests
{
    [Theory]
    [InlineData("az://box/a/")]
    [InlineData("abfss://box@lake.dfs.core.windows.net/a/")]
    public void AzureUri_NamesThePackage_BeforeAJobStarts(string uri)
    {
        using DryadContext context = DryadContext.Create();
        Assert.All(
            (Action[])[() => context.ReadLines(uri), () => context.From(["a"]).WriteLines(uri)],
            use => Assert.Contains("dotnet add package DryadNet.Azure", Assert.Throws<DryadPlanException>(use).Message)
        );
    }
}
