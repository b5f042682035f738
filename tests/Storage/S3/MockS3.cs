using System.Diagnostics.CodeAnalysis;
using System.Security.Cryptography;
using System.Text;
using System.Xml.Linq;

namespace DryadNet.Storage.Tests.S3;

/// <summary>One bucket in memory. A test gives it the faults and the demands of a real server, which cannot be told to have them.</summary>
internal sealed class MockS3 : IDisposable
{
    private readonly Dictionary<string, (string Mark, SortedList<int, byte[]> Parts)> _uploads = [];
    private readonly string _bucket;

    public MockS3(string bucket = "bucket", bool tls = false) => (_bucket, Server) = (bucket, new LoopbackServer(Respond, tls));

    public LoopbackServer Server { get; }

    public string Root => $"s3://{_bucket}/";

    public SortedDictionary<string, (byte[] Bytes, string Mark)> Objects { get; } = new(StringComparer.Ordinal);

    /// <summary>Answers in place of the bucket, unless it returns null.</summary>
    public Func<Request, Answer> Intercept { get; set; } = _ => null;

    public Func<Request, bool> ObeysConditions { get; set; } = _ => true;

    public S3Options Options =>
        new()
        {
            Bucket = _bucket,
            Endpoint = Server.Url,
            Region = "us-east-1",
            AccessKeyId = "key",
            SecretAccessKey = "secret",
        };

    public void Put(string key, string text) => Objects[key] = (Encoding.UTF8.GetBytes(text), null);

    public StoreScope Enter(S3Options options = null, CancellationToken cancellation = default)
    {
        var scope = StoreScope.Enter(StoreSettings.Of(new DryadOptions { S3 = [options ?? Options] }), cancellation);
        Assert.StartsWith(Server.Url + "/", new S3Path(Root).Connection.Endpoint);
        return scope;
    }

    public Answer Serve(Request request)
    {
        lock (Objects)
        {
            return request.Path.Split('/', 3) is [_, _, { Length: > 0 } key] ? ServeObject(request, key) : ServeBucket(request);
        }
    }

    public void Dispose() => Server.Dispose();

    [SuppressMessage("Security", "CA5351", Justification = "The protocol's checksum.")]
    private static string Tag(byte[] bytes) => $"\"{Convert.ToHexStringLower(MD5.HashData(bytes))}\"";

    private static Answer Xml(params object[] content) => new(200, new XElement("Result", content).ToString());

    private Answer Respond(Request request) => Intercept(request) ?? Serve(request);

    private Answer ServeBucket(Request request)
    {
        if (request.Query["delete"] is not null)
        {
            XElement.Parse(request.Text).Descendants().Where(e => e.Name.LocalName == "Key").ToList().ForEach(e => Objects.Remove(e.Value));
            return Xml();
        }

        string prefix = request.Query["prefix"] ?? "";
        ILookup<int, string> bySlash = Objects
            .Keys.Where(key => key.StartsWith(prefix, StringComparison.Ordinal))
            .ToLookup(key => request.Query["delimiter"] is null ? -1 : key.IndexOf('/', prefix.Length));
        return Xml(
            bySlash[-1]
                .Select(key => new XElement(
                    "Contents",
                    new XElement("Key", key),
                    new XElement("Size", Objects[key].Bytes.Length),
                    new XElement("ETag", Tag(Objects[key].Bytes))
                )),
            bySlash
                .Where(keys => keys.Key >= 0)
                .SelectMany(keys => keys.Select(key => key[..(keys.Key + 1)]))
                .Distinct()
                .Select(folder => new XElement("CommonPrefixes", new XElement("Prefix", folder)))
        );
    }

    private Answer ServeObject(Request request, string key)
    {
        (string upload, string mark) = (request.Query["uploadId"], request.Headers[S3Path.MarkHeader]);
        byte[] old = Objects.GetValueOrDefault(key).Bytes;
        if (upload is not null && !_uploads.ContainsKey(upload))
        {
            return Answer.Error(404, "NoSuchUpload");
        }

        if (
            ObeysConditions(request)
            && (
                (request.Headers["If-Match"] is { } tag && (old is null || tag != Tag(old)))
                || (request.Headers["If-None-Match"] is not null && old is not null)
            )
        )
        {
            return Answer.Error(412, "PreconditionFailed");
        }

        switch (request.Method, upload)
        {
            case ("POST", null):
                _uploads[upload = Guid.NewGuid().ToString()] = (mark, []);
                return Xml(new XElement("UploadId", upload));
            case ("POST", _):
                Objects[key] = ([.. _uploads[upload].Parts.Values.SelectMany(part => part)], _uploads[upload].Mark);
                _uploads.Remove(upload);
                return Xml(new XElement("Key", key));
            case ("PUT", null):
                Objects[key] = (request.Body, mark);
                return new Answer(200, "", $"ETag: {Tag(request.Body)}");
            case ("PUT", _):
                _uploads[upload].Parts[int.Parse(request.Query["partNumber"])] = request.Body;
                return new Answer(200, "", $"ETag: {Tag(request.Body)}");
            case ("DELETE", _):
                _uploads.Remove(upload);
                return new Answer(204);
            case var _ when old is null:
                return Answer.Error(404, "NoSuchKey");
            case var _ when request.Headers["Range"]?.Split('=', '-') is [_, var from, var to]:
                return new Answer(206, old[int.Parse(from)..(int.Parse(to) + 1)]);
            default:
                return new Answer(200, old, $"ETag: {Tag(old)}", $"{S3Path.MarkHeader}: {Objects[key].Mark}");
        }
    }
}
