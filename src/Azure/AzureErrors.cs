using Azure;
using Azure.Identity;

namespace DryadNet.Storage;

/// <summary>What the SDK's exceptions mean, and how they are told to the user.</summary>
internal static class AzureErrors
{
    /// <summary>The error code with which the server answered <see cref="AzurePath.Call"/>, if it did.</summary>
    public static string? Code(IOException failure) => (failure.InnerException as RequestFailedException)?.ErrorCode;

    public static bool IsMissing(IOException failure) => failure.InnerException is RequestFailedException { Status: 404 };

    /// <summary>Whether a condition did not hold: the blob differs, is there, or is gone.</summary>
    public static bool Refused(IOException failure) => IsMissing(failure) || Code(failure) is "ConditionNotMet" or "BlobAlreadyExists";

    // The SDK gathers the failures of its retries, and a time-out is a cancellation.
    public static bool IsFailure(Exception error) =>
        error is RequestFailedException or AuthenticationFailedException or AggregateException or OperationCanceledException or IOException;

    /// <summary>What another attempt cannot cure does not keep the SDK's exception, since that would have it retried.</summary>
    public static Exception Explain(Exception error, AzureAccount account, string container)
    {
        error = error is AggregateException { InnerExceptions: [.., var last] } ? last : error;
        string place = $"the container '{container}' at {account.Endpoint}";
        if (error is AuthenticationFailedException)
        {
            return new IOException($"Signing in for {place} failed: {error.Message}", error);
        }

        if (error is not RequestFailedException { Status: not 0 } answer)
        {
            return new IOException($"Azure Storage could not be reached for {place}; check the account's name: {error.Message}", error);
        }

        string told = $"Azure Storage answered {answer.Status} {answer.ErrorCode} for {place}";
        return answer switch
        {
            { ErrorCode: "ContainerNotFound" } => new DryadException($"{told}. Check its name and the account, or create it."),

            // To an anonymous request, a private container seems to be missing or closed.
            { Status: 401 or 403 } or { ErrorCode: "ResourceNotFound" or "PublicAccessNotPermitted" } => new UnauthorizedAccessException(
                account.LacksCredentials
                    ? $"{told}. No credentials were found, so the request was anonymous. Sign in, as with 'az login' or a managed "
                        + "identity, on every machine that takes part, or set DryadOptions.AzureConnectionStrings."
                    : $"{told}. Check the credentials and the account's firewall. An identity needs the role Storage Blob Data Reader "
                        + "to read, and Storage Blob Data Contributor to write."
            ),

            // The SDK's message goes on with the whole response.
            _ => new IOException($"{told}: {answer.Message.Split('\n')[0].TrimEnd()}", answer),
        };
    }
}
