using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.S3;

public sealed class S3FaultTests : IDisposable
{
    private readonly MockS3 _s3 = new();

    public void Dispose() => _s3.Dispose();

    [Fact]
    public void BusyServerAndBrokenBody_AreRetried_FromWhereTheyStopped()
    {
        var answers = new Queue<Answer>(
            [Answer.Error(503, "SlowDown"), new Answer(206, "0123") { Promised = 10 }, new Answer(206, "456789")]
        );
        _s3.Intercept = _ => answers.Dequeue();
        using StoreScope scope = _s3.Enter();
        using var reader = new StreamReader(S3FileSystem.Instance.Open(new InputFile(_s3.Root + "key", 10, "\"v1\"")));

        Assert.Equal("0123456789", reader.ReadToEnd());
        Assert.Equal("bytes=4-9", _s3.Server.Requests.Last().Headers["Range"]);
        Assert.All(_s3.Server.Requests, request => Assert.Equal("\"v1\"", request.Headers["If-Match"]));
    }

    [Theory]
    [InlineData("HEAD")]
    [InlineData("GET")]
    [InlineData("PUT")]
    [InlineData("POST")]
    [InlineData("body")]
    public void SilentServer_FailsTheCall(string when)
    {
        _s3.Put("a.txt", "one\n");
        _s3.Intercept = request =>
            request.Method == when ? Answer.Silence
            : when == "body" && request.Headers["Range"] is not null ? new Answer(206) { Promised = 4, Stalls = true }
            : null;
        using StoreScope scope = _s3.Enter(_s3.Options with { Timeout = TimeSpan.FromMilliseconds(200) });

        Exception error = Assert.ThrowsAny<Exception>(() =>
            WriteLines(_s3.Root + "b.txt", WriteMode.Replace, [.. Lines(_s3.Root + "a.txt")])
        );

        Assert.Contains("S3Options.Timeout", error.Message);
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void Cancellation_EndsTheWait(bool isBusy)
    {
        using var stop = new CancellationTokenSource();
        _s3.Intercept = _ =>
        {
            stop.Cancel();
            return isBusy ? Answer.Error(503, "SlowDown") : Answer.Silence;
        };
        using StoreScope scope = _s3.Enter(_s3.Options with { Timeout = TimeSpan.FromDays(1) }, stop.Token);

        Assert.ThrowsAny<OperationCanceledException>(() => Lines(_s3.Root + "a.txt"));
    }

    [Theory]
    [InlineData("out/", 503, "SlowDown")]
    [InlineData("out/", 409, "ConditionalRequestConflict")]
    [InlineData("out.txt", 503, "SlowDown")]
    [InlineData("out.txt", 409, "ConditionalRequestConflict")]
    public void BurstOfErrorsInTheCommit_IsOutlasted(string name, int status, string code)
    {
        int left = 5;
        _s3.Intercept = request => IsCommit(request) && left-- > 0 ? Answer.Error(status, code) : null;
        using StoreScope scope = _s3.Enter();

        WriteLines(_s3.Root + name, WriteMode.ErrorIfExists, ["a"], ["b"]);

        Assert.True(left < 0);
        Assert.Equal(["a", "b"], Lines(_s3.Root + name));
    }

    [Theory]
    [InlineData("out/")]
    [InlineData("out.txt")]
    public void CommitWhoseAnswerIsLost_IsNotTakenForALostRace(string name)
    {
        _s3.Intercept = request => IsCommit(request) && _s3.Serve(request).Status == 200 ? Answer.HangUp : null;
        using StoreScope scope = _s3.Enter();

        WriteLines(_s3.Root + name, WriteMode.ErrorIfExists, ["a"], ["b"]);

        Assert.Equal(["a", "b"], Lines(_s3.Root + name));
    }

    [Theory]
    [InlineData("out/", "ignores")]
    [InlineData("out/", "ignores If-Match")]
    [InlineData("out/", "refuses")]
    [InlineData("out.txt", "ignores")]
    [InlineData("out.txt", "ignores on uploads")]
    public void ServerWithoutConditionalWrites_IsRefused_UnlessThereIsOneWriter(string name, string fault)
    {
        _s3.ObeysConditions = request =>
            fault switch
            {
                "ignores If-Match" => request.Headers["If-Match"] is null,
                "ignores on uploads" => request.Method != "POST",
                _ => false,
            };
        _s3.Intercept = request => fault == "refuses" && IsConditional(request) ? Answer.Error(501, "NotImplemented") : null;
        using (_s3.Enter())
        {
            Assert.Contains(
                "SingleWriter",
                Assert.Throws<DryadException>(() => WriteLines(_s3.Root + name, WriteMode.ErrorIfExists, ["a"])).Message
            );
            Assert.Empty(_s3.Objects);
        }

        using (_s3.Enter(_s3.Options with { SingleWriter = true }))
        {
            WriteLines(_s3.Root + name, WriteMode.ErrorIfExists, ["a"]);
            WriteLines(_s3.Root + name, WriteMode.Replace, ["b"]);
            Assert.Equal(["b"], Lines(_s3.Root + name));
        }
    }

    [Fact]
    public void Upload_SaysWhetherItWasPublished_AndThenCannotBe()
    {
        using StoreScope scope = _s3.Enter();
        using StagingArea staging = S3FileSystem.Instance.OpenStaging(_s3.Root + "_staging-", "job");
        StagedFile Stage()
        {
            using StagedStream stream = staging.CreateFile(_s3.Root + "a");
            stream.Write([1]);
            return stream.Finish();
        }

        (StagedFile shown, StagedFile withheld) = (Stage(), Stage());
        staging.Publish(shown, _s3.Root + "a");

        Assert.Equal(CommitState.NotCommitted, S3FileSystem.Instance.Settle(withheld, _s3.Root + "a"));
        Assert.Throws<IOException>(() => staging.Publish(withheld, _s3.Root + "a"));
        Assert.Equal(CommitState.Committed, S3FileSystem.Instance.Settle(shown, _s3.Root + "a"));
    }

    private static bool IsConditional(Request request) =>
        request.Method is "PUT" or "POST" && (request.Headers["If-Match"] ?? request.Headers["If-None-Match"]) is not null;

    private static bool IsCommit(Request request) => IsConditional(request) && !request.Path.Contains("probe-");
}
