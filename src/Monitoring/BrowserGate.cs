using System.Net;
using System.Security.Cryptography;
using System.Text;
using DryadNet.Protocol;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Http.Features;

namespace DryadNet.Monitoring;

/// <summary>
/// Decides who sees the job browser. The token, posted once, is exchanged for a cookie with a random secret, which opens these pages
/// and nothing else, until the visitor signs out or the server stops.
/// </summary>
/// <param name="token">What a visitor must know.</param>
/// <param name="hosts">The names by which the server may be called, besides addresses and localhost.</param>
internal sealed class BrowserGate(ClusterToken token, IReadOnlyList<string> hosts)
{
    public const string SignInPath = "/sign-in";
    public const string SignOutPath = "/sign-out";

    private const int MostFormBytes = 4096;
    private const int MostSessions = 1000;

    /// <summary>The hashes of the cookies' secrets, oldest first. The time that it takes to compare hashes tells nothing of a secret.</summary>
    private readonly List<string> _sessions = [];

    /// <summary>Guards against DNS rebinding, in which another site makes its own name resolve to this machine.</summary>
    public bool KnowsHost(HttpRequest request) =>
        IPAddress.TryParse(request.Host.Host, out _)
        || hosts.Append("localhost").Contains(request.Host.Host, StringComparer.OrdinalIgnoreCase);

    public bool Admits(HttpContext context)
    {
        lock (_sessions)
        {
            return token.Matches(context.Request.Headers.Authorization) || _sessions.Contains(SessionOf(context));
        }
    }

    /// <summary>Ends this visitor's session, so that a copy of the cookie opens nothing either.</summary>
    public void SignOut(HttpContext context)
    {
        lock (_sessions)
        {
            if (_sessions.Remove(SessionOf(context)))
            {
                context.Response.Cookies.Delete(CookieName(context));
            }
        }
    }

    /// <summary>Sets the cookie if the form holds the token, and says whether it did.</summary>
    public async Task<bool> SignInAsync(HttpContext context)
    {
        context.Features.GetRequiredFeature<IHttpMaxRequestBodySizeFeature>().MaxRequestBodySize = MostFormBytes;
        string? given;
        try
        {
            given = context.Request.HasFormContentType ? (await context.Request.ReadFormAsync(context.RequestAborted))["token"] : default;
        }
        catch (Exception exception) when (exception is InvalidDataException or IOException)
        {
            return false;
        }

        if (!token.Matches($"Bearer {given?.Trim()}"))
        {
            return false;
        }

        // Lax lets a link from elsewhere open a page, which can change nothing.
        var options = new CookieOptions
        {
            HttpOnly = true,
            Secure = context.Request.IsHttps,
            SameSite = SameSiteMode.Lax,
        };
        string secret = RandomNumberGenerator.GetHexString(64);
        lock (_sessions)
        {
            _sessions.Add(HashOf(secret));
            _sessions.RemoveRange(0, Math.Max(_sessions.Count - MostSessions, 0));
        }

        context.Response.Cookies.Append(CookieName(context), secret, options);
        return true;
    }

    private static string SessionOf(HttpContext context) => HashOf(context.Request.Cookies[CookieName(context)] ?? "");

    private static string HashOf(string secret) => Convert.ToHexString(SHA256.HashData(Encoding.UTF8.GetBytes(secret)));

    /// <summary>Browsers share cookies among the ports of a host, and one host may run several of these servers.</summary>
    private static string CookieName(HttpContext context) => $"dryad-browser-{context.Request.Host.Port}";
}
