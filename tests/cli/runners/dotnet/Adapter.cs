// The least that `dotnet test` needs in place of a test framework: it runs each static method marked [Fact].
using System.Reflection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

public class FactAttribute : Attribute { }

public static class Assert
{
    public static void Equal(int expected, int actual)
    {
        if (expected != actual) throw new Exception($"Expected {expected}, and got {actual}");
    }
}

[FileExtension(".dll"), DefaultExecutorUri(Address), ExtensionUri(Address)]
public class Adapter : ITestDiscoverer, ITestExecutor
{
    const string Address = "executor://facts";

    public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle)
    {
        var methods = typeof(Adapter).Assembly.GetTypes().SelectMany(type => type.GetMethods());
        foreach (var method in methods.Where(method => method.IsDefined(typeof(FactAttribute))))
        {
            var test = new TestCase($"{method.DeclaringType.FullName}.{method.Name}", new Uri(Address), sources.First());
            var result = new TestResult(test) { Outcome = TestOutcome.Passed };
            try
            {
                method.Invoke(null, null);
            }
            catch (TargetInvocationException thrown)
            {
                result.Outcome = TestOutcome.Failed;
                result.ErrorMessage = thrown.InnerException.Message;
            }
            handle.RecordResult(result);
        }
    }

    // The interfaces ask for these, and `dotnet test` calls none of them.
    public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) { }

    public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger log, ITestCaseDiscoverySink sink) { }

    public void Cancel() { }
}
