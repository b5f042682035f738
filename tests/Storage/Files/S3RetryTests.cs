using System.Net;
using System.Net.Sockets;
using System.Text;
using Amazon.Runtime;
using Amazon.S3;

namespace DryadNet.Storage.Tests.Files;

/// <summary>Against a loopback server that gives scripted answers, since a real one cannot be told to falter.</summary>
public sealed class S3RetryTests
{
    private const string Busy =
        "HTTP/1.1 503 Slow Down\r\nConnection: close\r\nContent-Length: 36\r\n\r\n<Error><Code>SlowDown</Code></Error>";

    [Fact]
    public async Task BusyServerAndBrokenBody_AreRetried_FromWhereTheyStopped()
    {
        Environment.SetEnvironmentVariable("AWS_EC2_METADATA_DISABLED", "true");
        using var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        Task<List<string>> requests = Task.Run(() => Answer(listener, Busy, Partial(10, "0123"), Partial(6, "456789")));
        var config = new AmazonS3Config { ServiceURL = $"http://{listener.LocalEndpoint}", AuthenticationRegion = "us-east-1" };
        using var client = new AmazonS3Client(new BasicAWSCredentials("dryadnet", "dryadnet-test-secret"), S3FileSystem.Configure(config));
        var store = new S3FileSystem(() => client);
        Assert.StartsWith("http://127.0.0.1:", store.EndpointOf("s3://bucket/key"));
        using var reader = new StreamReader(store.Open(new InputFile("s3://bucket/key", 10, "\"v1\"")));

        Assert.Equal("0123456789", reader.ReadToEnd());
        Assert.Contains("bytes=4-9", (await requests)[2]);
        Assert.All(await requests, request => Assert.Contains("If-Match: \"v1\"", request));
    }

    private static string Partial(int promised, string sent) =>
        $"HTTP/1.1 206 Partial Content\r\nConnection: close\r\nContent-Length: {promised}\r\n\r\n{sent}";

    private static async Task<List<string>> Answer(TcpListener listener, params string[] answers)
    {
        var requests = new List<string>();
        foreach (string answer in answers)
        {
            using TcpClient connection = await listener.AcceptTcpClientAsync();
            using var reader = new StreamReader(connection.GetStream());
            var request = new StringBuilder();
            while (await reader.ReadLineAsync() is { Length: > 0 } line)
            {
                request.AppendLine(line);
            }

            requests.Add(request.ToString());
            await connection.GetStream().WriteAsync(Encoding.ASCII.GetBytes(answer));
        }

        return requests;
    }
}
