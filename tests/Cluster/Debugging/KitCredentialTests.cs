using System.IO.Compression;
using System.Text;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.Options;
using Npgsql;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class KitCredentialTests(SharedCluster shared)
{
    private const string Secret = "dryadnet-test-secret";

    private static IConfiguration s_configuration;

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void PasswordOfATable_IsNotKept_AndTheReplayAsksForIt(bool onCluster)
    {
        string database = PostgresServer.TwoDatabases()[0];
        var table = new SqlTable(NpgsqlFactory.Instance, $"t{Guid.NewGuid():N}", database);
        using DryadContext context = Connect(onCluster, TestCluster.Predictable);
        context.From([new Row(0)]).WriteSql(table);
        DryadJobException error = Assert.Throws<DryadJobException>(() =>
            context.ReadSql<Row>(table).Select(row => new Row(1 / row.Id)).WriteSql(table)
        );

        AssertNoSecretIsKept(error);
        Assert.Contains("Set DRYADNET_CONNECTION_1", Replay(error, new() { ["PGPASSWORD"] = null }));
        Assert.Contains(
            nameof(DivideByZeroException),
            Replay(error, new() { ["PGPASSWORD"] = null, ["DRYADNET_CONNECTION_1"] = database })
        );
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public async Task KeyOfABucket_IsNotKept_AndTheReplayUsesTheMachinesOwn(bool onCluster)
    {
        string file = $"s3://{await StoreTests.NewBucket()}/rows.csv";
        var bucket = new S3Options
        {
            Endpoint = TestEnvironment.RequireS3(),
            AccessKeyId = "dryadnet",
            SecretAccessKey = Secret,
        };
        using DryadContext context = Connect(onCluster, TestCluster.Predictable with { S3 = [bucket] });
        context.From([new Row(0)]).WriteCsv(file);
        DryadJobException error = Assert.Throws<DryadJobException>(() => context.ReadCsv<Row>(file).Sum(row => 1 / row.Id));

        AssertNoSecretIsKept(error);
        Assert.Contains(nameof(DivideByZeroException), Replay(error, []));
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void JobThatUsesAConfiguration_KeepsNoKit_UntilItCopiesTheSetting(bool onCluster)
    {
        s_configuration = new ConfigurationBuilder().AddInMemoryCollection([new("Rate", "0"), new("Password", Secret)]).Build();
        (IConfiguration configuration, IOptions<string> options) = (s_configuration, Options.Create(Secret));
        using DryadContext context = Connect(onCluster, TestCluster.Predictable);
        IQueryable<int> zero = context.From([0]);
        Assert.All(
            (Func<int>[])
                [
                    () => zero.Sum(n => configuration["Rate"].Length / n),
                    () => zero.Sum(n => Rate() / n),
                    () => zero.Sum(n => Tuple.Create(options).Item1.Value.Length / n),
                ],
            query =>
            {
                DryadJobException error = Assert.Throws<DryadJobException>(() => query());
                Assert.Contains("may hold secrets", error.Message);
                Assert.Empty(KitsOf(error));
            }
        );

        int rate = Rate();
        AssertNoSecretIsKept(Assert.Throws<DryadJobException>(() => zero.Sum(n => rate / n)));
    }

    private static int Rate() => s_configuration["Rate"].Length;

    private IEnumerable<string> KitsOf(DryadJobException error) =>
        new[] { Environment.GetEnvironmentVariable("DRYADNET_JOBS"), shared.Cluster.Folder.Path }
            .SelectMany(root => Directory.GetDirectories(root, error.JobId, SearchOption.AllDirectories))
            .Select(job => Path.Combine(job, "replay.zip"))
            .Where(File.Exists);

    private DryadContext Connect(bool onCluster, DryadOptions options) =>
        onCluster ? shared.Cluster.Connect(options) : DryadContext.Local(options);

    private void AssertNoSecretIsKept(DryadJobException error)
    {
        using ZipArchive zip = ZipFile.OpenRead(KitsOf(error).Single());
        foreach (ZipArchiveEntry entry in zip.Entries)
        {
            // Text is stored as UTF-8 or as UTF-16.
            using var bytes = new StreamReader(entry.Open(), Encoding.Latin1, detectEncodingFromByteOrderMarks: false);
            Assert.False(bytes.ReadToEnd().Replace("\0", "").Contains(Secret), entry.FullName);
        }
    }

    private string Replay(DryadJobException error, Dictionary<string, string> variables)
    {
        variables["DRYADNET_TOKEN"] = shared.Cluster.Token;
        (int code, _, string errors) = ChildProcess.Run(ChildProcess.Dryad(error.Message.Split("dryad ")[^1].Split(' ')), variables);
        Assert.Equal(1, code);
        return errors;
    }

    private sealed record Row(long Id);
}
