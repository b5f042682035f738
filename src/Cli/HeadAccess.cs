using System.CommandLine;
using DryadNet.Protocol;
using Grpc.Core;

namespace DryadNet.Cli;

/// <summary>The options by which a command finds the head, and its calls there.</summary>
internal sealed class HeadAccess
{
    private static readonly TimeSpan CallTime = TimeSpan.FromSeconds(9);

    private readonly Option<string?> _head = new("--head")
    {
        HelpName = "URL",
        Description = "The head's address. Default: DRYADNET_TARGET.",
    };
    private readonly Option<string?> _tokenFile = CommonOptions.TokenFile();
    private readonly Option<string?> _certificate = new("--certificate")
    {
        HelpName = "FILE",
        Description = "The head's certificate or its issuer's, in PEM. Default: DRYADNET_CERTIFICATE, or those that the system trusts.",
    };
    private readonly Option<bool> _insecure = CommonOptions.InsecureNoTls();

    /// <summary>Adds the options to the command.</summary>
    public HeadAccess(Command command) => Array.ForEach<Option>([_head, _tokenFile, _certificate, _insecure], command.Add);

    public ServerAddress Address(ParseResult parsed) =>
        ServerAddress.OfHead(
            parsed.GetValue(_head)
                ?? ClusterVariables.Get(ClusterVariables.Target)
                ?? throw new DryadException($"No head is named. Give its address with --head or in {ClusterVariables.Target}."),
            ClusterToken.Find(parsed.GetValue(_tokenFile)),
            allowPlainText: parsed.GetValue(_insecure),
            certificateFile: parsed.GetValue(_certificate)
        );

    /// <summary>Whether the command is about a cluster. DRYADNET_TARGET may also say "local" or "debug".</summary>
    public bool IsNamed(ParseResult parsed) =>
        parsed.GetValue(_head) is not null
        || ClusterVariables.Get(ClusterVariables.Target)?.Contains("://", StringComparison.Ordinal) == true;

    public bool AllowsPlainText(ParseResult parsed) => parsed.GetValue(_insecure) || ClusterVariables.AllowsPlainText;

    public async Task<TReply> CallAsync<TRequest, TReply>(ParseResult parsed, Method<TRequest, TReply> method, TRequest request)
        where TRequest : class
        where TReply : class
    {
        using var head = new Connection(Address(parsed));
        using var timeout = new CancellationTokenSource(CallTime);
        try
        {
            return await head.CallAsync(method, request, timeout.Token);
        }
        catch (RpcException exception)
        {
            throw head.Explain(exception);
        }
    }
}
