import { Compass } from "lucide-react";
import { Suspense } from "react";
import { Link, Switch, useLocation } from "wouter";
import { hasStatus } from "../api/http";
import { useIdentity } from "../api/queries";
import { Empty, Loaded, Loading } from "../ui/States";
import { Toasts } from "../ui/Toasts";
import { Boundary } from "./Boundary";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";

export function App() {
  const identity = useIdentity();
  const [location] = useLocation();
  if (hasStatus(identity.error, 401)) return <SignIn />;
  return (
    <Loaded query={identity}>
      {(who) => (
        <div className="shell">
          <a className="skip-link button" href="#main">
            Skip to content
          </a>
          <Sidebar who={who} />
          <main id="main" tabIndex={-1}>
            <Boundary key={location}>
              <Suspense fallback={<Loading />}>
                <Routes />
              </Suspense>
            </Boundary>
          </main>
          <Toasts />
        </div>
      )}
    </Loaded>
  );
}

function Routes() {
  return (
    <Switch>
      <Empty icon={Compass} title="There is no such page" action={<Link href="/">Go to the overview</Link>} />
    </Switch>
  );
}
