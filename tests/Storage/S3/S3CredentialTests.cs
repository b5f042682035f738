using System.Diagnostics;
using System.Diagnostics.CodeAnalysis;
using System.Security.Cryptography;
using System.Text;
using Amazon;
using Amazon.SecurityToken;
using Amazon.SSO;
using Amazon.SSOOIDC;
using DryadNet.Storage.Tests.Files;

namespace DryadNet.Storage.Tests.S3;

/// <summary>The SDK's own ways to find credentials, each in a process whose environment points every service at one mock.</summary>
public sealed class S3CredentialTests : IDisposable
{
    private const string Role = "arn:aws:iam::123456789012:role/reader";
    private const string StartUrl = "https://127.0.0.1/start";

    private readonly MockS3 _s3 = new();
    private readonly DirectoryInfo _home = Directory.CreateTempSubdirectory("dryadnet-aws-");

    public S3CredentialTests()
    {
        _s3.Put("a.txt", "a\n");
        _s3.Intercept = request =>
            request switch
            {
                { Path: "/" } when request.Text.Contains("WebIdentityToken=pod-token") => Assumed("AssumeRoleWithWebIdentity", "web"),
                { Path: "/", Credential: ["base", ..] } => Assumed("AssumeRole", "role"),
                { Path: "/token" } => new Answer(200, """{"accessToken":"fresh","expiresIn":3600,"refreshToken":"r"}"""),
                { Path: "/federation/credentials" } when request.Headers["x-amz-sso_bearer_token"] == "fresh" => new Answer(
                    200,
                    """{"roleCredentials":{"accessKeyId":"sso","secretAccessKey":"s","sessionToken":"t","expiration":4102444800000}}"""
                ),
                _ => request.Path.StartsWith("/bucket") ? null : Answer.Error(403, "AccessDenied"),
            };
    }

    public void Dispose()
    {
        _s3.Dispose();
        _home.Delete(recursive: true);
    }

    [Fact]
    public void WebIdentity_IsExchangedForARole() =>
        Assert.Equal("web", KeyUsed("", ("AWS_ROLE_ARN", Role), ("AWS_WEB_IDENTITY_TOKEN_FILE", Write("token", "pod-token"))));

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void ProfileWithARole_AssumesIt(bool namedInOptions)
    {
        Write(
            ".aws/config",
            $"[profile base]\naws_access_key_id = base\naws_secret_access_key = s\n[profile work]\nrole_arn = {Role}\nsource_profile = base\n"
        );
        Assert.Equal("role", namedInOptions ? KeyUsed("work") : KeyUsed("", ("AWS_PROFILE", "work")));
    }

    [Theory]
    [InlineData("fresh", 2100)]
    [InlineData("stale", 2020)]
    [SuppressMessage("Security", "CA5350", Justification = "The SDK names its cached tokens so.")]
    public void SsoProfile_UsesOrRenewsTheCachedToken(string token, int expires)
    {
        Write(
            ".aws/config",
            "[profile work]\nsso_session = corp\nsso_account_id = 123456789012\nsso_role_name = reader\n"
                + $"[sso-session corp]\nsso_region = us-east-1\nsso_start_url = {StartUrl}\n"
        );
        Write(
            $".aws/sso/cache/{Convert.ToHexStringLower(SHA1.HashData(Encoding.UTF8.GetBytes("corp")))}.json",
            $$"""
            {"startUrl":"{{StartUrl}}","region":"us-east-1","accessToken":"{{token}}","expiresAt":"{{expires}}-01-01T00:00:00Z",
             "clientId":"c","clientSecret":"s","registrationExpiresAt":"2100-01-01T00:00:00Z","refreshToken":"r"}
            """
        );
        Assert.Equal("sso", KeyUsed("", ("AWS_PROFILE", "work")));
    }

    [Fact]
    public void WithoutCredentials_APublicBucketIsRead() => Assert.Null(KeyUsed(""));

    internal static void ReadAsTheChild(string url, string profile)
    {
        LoopbackServer.ConfineSdk();
        Assert.StartsWith(url, new AmazonSecurityTokenServiceConfig { RegionEndpoint = RegionEndpoint.USEast1 }.ServiceURL);
        Assert.StartsWith(url, new AmazonSSOConfig { RegionEndpoint = RegionEndpoint.USEast1 }.ServiceURL);
        Assert.StartsWith(url, new AmazonSSOOIDCConfig { RegionEndpoint = RegionEndpoint.USEast1 }.ServiceURL);
        S3Options[] options = profile == "" ? [] : [new() { Profile = profile }];
        using var scope = StoreScope.Enter(StoreSettings.Of(new DryadOptions { S3 = options }), CancellationToken.None);
        Assert.StartsWith(url, new S3Path("s3://bucket/").Connection.Endpoint);
        Assert.Equal(["a"], StorageJob.Lines("s3://bucket/a.txt"));
    }

    private static Answer Assumed(string action, string key) =>
        new(
            200,
            $"<{action}Response><{action}Result><Credentials><AccessKeyId>{key}</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"
                + $"<SessionToken>t</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></{action}Result></{action}Response>"
        );

    private string Write(string name, string text)
    {
        var file = new FileInfo(Path.Combine(_home.FullName, name));
        file.Directory.Create();
        File.WriteAllText(file.FullName, text);
        return file.FullName;
    }

    private string KeyUsed(string profile, params (string Name, string Value)[] variables)
    {
        Assert.SkipWhen(OperatingSystem.IsWindows(), "The SDK's folder cannot be moved there.");
        var start = new ProcessStartInfo("dotnet", [typeof(MockS3).Assembly.Location, _s3.Server.Url, profile]);
        start.Environment.Keys.Where(name => name.StartsWith("AWS_")).ToList().ForEach(name => start.Environment.Remove(name));
        foreach (string service in (string[])["", "_S3", "_STS", "_SSO", "_SSO_OIDC", "_SIGNIN"])
        {
            start.Environment["AWS_ENDPOINT_URL" + service] = _s3.Server.Url;
        }

        Array.ForEach(
            [.. variables, ("HOME", _home.FullName), ("AWS_REGION", "us-east-1"), ("AWS_EC2_METADATA_DISABLED", "true")],
            ((string Name, string Value) variable) => start.Environment[variable.Name] = variable.Value
        );
        start.Environment["DOTNET_STARTUP_HOOKS"] = typeof(StartupHook).Assembly.Location;
        Processes.Succeed(start);
        return Assert.Single(
            _s3.Server.Requests.Where(request => request.Path.StartsWith("/bucket")).Select(r => r.Credential?[0]).Distinct()
        );
    }
}
