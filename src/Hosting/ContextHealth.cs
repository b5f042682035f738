using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Diagnostics.HealthChecks;

namespace DryadNet.Hosting;

/// <summary>Whether the context can take jobs. It runs none, so a busy context stays healthy and no job's log is pushed out.</summary>
internal sealed class ContextHealth(IServiceProvider provider) : IHealthCheck
{
    public async Task<HealthCheckResult> CheckHealthAsync(HealthCheckContext context, CancellationToken cancellationToken = default)
    {
        try
        {
            // Connecting to a head blocks.
            int slots = await Task.Run(() => provider.GetRequiredService<DryadContext>().Provider.CheckSlots(), cancellationToken)
                .WaitAsync(cancellationToken)
                .ConfigureAwait(false);
            Dictionary<string, object> data = new() { ["slots"] = slots };
            return slots > 0
                ? HealthCheckResult.Healthy(data: data)
                : HealthCheckResult.Degraded("The cluster has no worker, so jobs wait.", data: data);
        }
        catch (Exception error) when (error is DryadException or ObjectDisposedException)
        {
            return new HealthCheckResult(context.Registration.FailureStatus, error.Message, error);
        }
    }
}
